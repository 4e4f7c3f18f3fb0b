import { parentPort, workerData } from "node:worker_threads";
import { unzipSync } from "fflate";
import readXlsxFile from "read-excel-file/universal";
import { cleanCell, isEmpty } from "./header.ts";
import type { WorkbookResult, WorkbookTask } from "./xlsx.ts";

/** As the zip's directory gives it. No part is inflated past the size that stands there. */
function inflatedSize(bytes: Uint8Array): number {
  let total = 0;
  unzipSync(bytes, {
    filter({ name, originalSize }) {
      if (/\.(xml|rels)$/.test(name)) total += originalSize;
      return false;
    },
  });
  return total;
}

/** Long whole numbers are ids, whose digits must stay. Excel shows any other number to 15 digits. */
const parseNumber = (text: string): string =>
  /^-?\d+$/.test(text) ? text : String(Number(Number(text).toPrecision(15)));

function textOf(cell: unknown): string {
  if (!(cell instanceof Date)) return cleanCell(String(cell ?? ""));
  // A time is a fraction of a day, which can come out a millisecond short of its second.
  const time = new Date(Math.round(cell.getTime() / 10) * 10);
  if (Number.isNaN(time.getTime())) return "";
  const text = time.toISOString().replace(/(\.000)?Z$/, "");
  // A time of day without a date counts from the start of the calendar.
  return time.getUTCFullYear() <= 1904 ? text.slice(11) : text.replace("T00:00:00", "");
}

async function read({ bytes, maxBytes }: WorkbookTask): Promise<WorkbookResult> {
  try {
    if (inflatedSize(bytes) > maxBytes) return "too_large";
    const sheets = await readXlsxFile(new Uint8Array(bytes).buffer, { parseNumber });
    return sheets.map(({ sheet, data }) => ({
      name: sheet,
      rows: data.map((cells, at) => ({ line: at + 1, cells: cells.map(textOf) })).filter((row) => !isEmpty(row)),
    }));
  } catch {
    return "unreadable";
  }
}

parentPort?.postMessage(await read(workerData as WorkbookTask));
