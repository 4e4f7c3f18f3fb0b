import { UserError } from "../../core/errors.ts";
import { isRecord, tryParseJson } from "../../core/json.ts";
import { readRecord } from "../chat/record.ts";
import { isMessage, isMessageList } from "../chat/roles.ts";
import { asText, isAbsent } from "../values.ts";

const QUOTED = /'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"/gs;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r" };

/** What databases and data frames write into an empty cell. */
export function isBlank(cell: unknown): boolean {
  return isAbsent(cell) || (typeof cell === "string" && /^\s*(null|none|nan|nat|#?n\/a|\\N|-)?\s*$/i.test(cell));
}

/** The JSON that a cell holds as text, or else the cell. */
export function unpacked(cell: unknown): unknown {
  return typeof cell === "string" && /^[[{]/.test(cell) ? (tryParseJson(cell) ?? cell) : cell;
}

/** A question or an answer. Where a log of model calls has whole messages in the cell, the speaker's last one. */
export function speechOf(cell: unknown, role: "user" | "assistant"): string {
  const value = unpacked(cell);
  if (isMessageList(value) || isMessage(value) || (isRecord(value) && isMessageList(value.messages))) {
    try {
      const { messages } = readRecord(isMessage(value) ? [value] : value);
      return messages.findLast((message) => message.role === role)?.content ?? asText(cell);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  }
  return asText(cell);
}

/** One passage, or a list of them in JSON or as Python prints it. */
export function documentsOf(cell: unknown): unknown[] | undefined {
  if (isBlank(cell)) return undefined;
  const value = unpacked(cell);
  const items = (typeof value === "string" && pythonList(value)) || [value].flat();
  const isDocument = (item: unknown): boolean =>
    isRecord(item) && (item.content ?? item.text ?? item.page_content ?? item.pageContent ?? item.url) !== undefined;
  return items.filter((item) => !isAbsent(item)).map((item) => (isDocument(item) ? item : asText(item)));
}

function pythonList(text: string): string[] | undefined {
  if (!/^\[['"]/.test(text) || text.length > 1e6 || !/^\[[\s,]*\]$/.test(text.replace(QUOTED, ""))) return undefined;
  return [...text.matchAll(QUOTED)].map(([, single, double]) =>
    (single ?? double ?? "").replace(/\\(x[\da-f]{2}|u[\da-f]{4}|.)/gs, (_, code: string) =>
      code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
    ),
  );
}

/** A count or a duration, with or without separators between its thousands. */
export function amountOf(cell: unknown, whole: boolean): number | undefined {
  if (isBlank(cell)) return undefined;
  if (typeof cell === "number") return cell >= 0 ? cell : undefined;
  const text = asText(cell)
    .normalize("NFKC")
    .replace(/[\s'’]|ms$/g, "");
  // As a duration, 2.300 is a thousand times longer in Berlin than in Boston.
  if (!whole && /^[1-9]\d?\.\d{3}$/.test(text)) return undefined;
  const grouped = /^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(text);
  const european = /^[1-9]\d{0,2}(\.\d{3})+,\d+$/.test(text) || (whole && /^[1-9]\d{0,2}(\.\d{3})+$/.test(text));
  const amount = Number(
    grouped ? text.replaceAll(",", "") : (european ? text.replaceAll(".", "") : text).replace(",", "."),
  );
  return amount >= 0 && Number.isFinite(amount) ? amount : undefined;
}
