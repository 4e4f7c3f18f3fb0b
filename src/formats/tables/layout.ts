import { type ColumnMap, FIELDS, type Field, lettersOf, rankOf, SURE } from "./column-names.ts";

/** A row is a question with its answer, one message, or a whole conversation with its messages in one cell. */
export type RowKind = "pair" | "message" | "record";

/** What a table's columns mean. */
export interface Layout {
  kind: RowKind;
  names: readonly string[];
  columns: Partial<Record<Field, number>>;
  /** The columns that no field has taken. */
  others: number[];
}

/** Why a table cannot be read, with the flag that would help. */
export interface Unclear {
  kind: "ambiguous" | "unknown";
  reason: string;
}

const NEEDED: Record<RowKind, readonly Field[]> = {
  pair: ["question", "answer"],
  message: ["role", "content"],
  record: ["messages"],
};
const ONLY_IN: Partial<Record<Field, RowKind>> = {
  question: "pair",
  answer: "pair",
  role: "message",
  content: "message",
  toolCallId: "message",
  tool: "message",
  messages: "record",
};
const MOST_NAMED = 12;

export const isClear = (layout: Layout | Unclear): layout is Layout => "columns" in layout;

/** The columns that a mapped name means: as written if there is one, else in any letter case. */
export function columnsNamed(names: readonly string[], wanted: string): number[] {
  const where = (same: (name: string) => boolean): number[] => names.flatMap((name, at) => (same(name) ? [at] : []));
  const exact = where((name) => name === wanted);
  const letters = lettersOf(wanted);
  return exact.length > 0 || letters === "" ? exact : where((name) => lettersOf(name) === letters);
}

export function isKnownName(name: string, map: ColumnMap): boolean {
  if (name === "") return false;
  return FIELDS.some((field) =>
    map[field] ? columnsNamed([name], map[field]).length : rankOf(field, name) !== undefined,
  );
}

/** `isMessage` says that the row is a message in a chat shape, which needs no columns for its role and text. */
export function findLayout(names: readonly string[], map: ColumnMap, isMessage = false): Layout | Unclear {
  const taken = new Set(Object.values(map).flatMap((wanted) => (wanted ? columnsNamed(names, wanted) : [])));
  const candidates = (field: Field): { at: number[]; rank: number } => {
    const wanted = map[field];
    if (wanted !== undefined) return { at: wanted === "" ? [] : columnsNamed(names, wanted), rank: -1 };
    const ranks = names.map(
      (name, at) => (taken.has(at) ? undefined : rankOf(field, name)) ?? Number.POSITIVE_INFINITY,
    );
    const rank = Math.min(...ranks);
    return { at: Number.isFinite(rank) ? ranks.flatMap((each, at) => (each === rank ? [at] : [])) : [], rank };
  };
  const has = (field: Field): boolean => candidates(field).at.length > 0;
  const hasAll = (kind: RowKind): boolean => NEEDED[kind].every(has);

  const messages = isMessage || hasAll("message");
  const pairs = hasAll("pair") && !(messages && (map.role || candidates("answer").rank >= SURE));
  const records = has("messages") && (candidates("messages").rank < SURE || names.length <= 3);
  const kind = pairs ? "pair" : messages ? "message" : records ? "record" : undefined;
  if (!kind) return { kind: "unknown", reason: whatIsMissing(names, map, has) };

  const columns: Layout["columns"] = {};
  for (const field of FIELDS) {
    if ((ONLY_IN[field] ?? kind) !== kind) continue;
    const { at } = candidates(field);
    // These are read only where they fit, and stay metadata as well.
    if (field === "error" || field === "stopReason" || (field === "toolCalls" && kind !== "message")) {
      if (at[0] !== undefined) columns[field] = at[0];
      continue;
    }
    // A message in a chat shape settles for itself which of its keys is its text.
    if (at.length > 1 && !(isMessage && NEEDED.message.includes(field))) {
      const rivals = at.map((each) => names[each] as string);
      const reason = `Each of the columns ${listed(rivals)} may be the ${field}. Choose one, as in ${flag(field, rivals[0])}.`;
      return { kind: "ambiguous", reason };
    }
    if (at[0] !== undefined) columns[field] = at[0];
    for (const each of at) taken.add(each);
  }
  return { kind, names, columns, others: names.flatMap((name, at) => (taken.has(at) || name === "" ? [] : [at])) };
}

export function noSuchColumn(field: string, wanted: string, names: readonly string[]): string {
  return `${flag(field, wanted)} names no column. The columns are ${listed(names)}.`;
}

function whatIsMissing(names: readonly string[], map: ColumnMap, has: (field: Field) => boolean): string {
  const absent = FIELDS.find((field) => map[field] && !has(field));
  if (absent) return noSuchColumn(absent, map[absent] as string, names);
  const asMessages = !NEEDED.pair.some((field) => has(field) && !has("role")) && has("role");
  const missing = NEEDED[asMessages ? "message" : "pair"].filter((field) => !has(field));
  const flags = `--map ${missing.map((field) => `${field}=COLUMN`).join(",")}`;
  const other = missing.length === 2 ? ", or for a message on each row with --map role=COLUMN,content=COLUMN" : "";
  const them = missing.length === 1 ? "it" : "them";
  return `No ${missing.join(" or ")} among the columns ${listed(names)}. Name ${them} with ${flags}${other}.`;
}

function flag(field: string, name = ""): string {
  const pair = `${field}=${name.slice(0, 60).replace(/\.$/, "")}`;
  return `--map ${/^[\p{L}\p{N}_.=-]+$/u.test(pair) ? pair : JSON.stringify(pair)}`;
}

function listed(names: readonly string[]): string {
  const named = names.filter((name) => name !== "");
  const shown = named
    .slice(0, MOST_NAMED)
    .map((name) => JSON.stringify(name.length > 40 ? `${name.slice(0, 39)}…` : name));
  return shown.join(", ") + (named.length > MOST_NAMED ? ` and ${named.length - MOST_NAMED} more` : "");
}
