import { UserError } from "../../core/errors.ts";
import { DamagedInput } from "../bytes.ts";
import { WrongEncoding } from "../encoding.ts";
import { recordShapeOf } from "../shapes/index.ts";
import { isBlank } from "./cells.ts";
import { columnsNamed, findLayout, isClear, isKnownName, type Layout, noSuchColumn, type Unclear } from "./layout.ts";
import type { TableSettings } from "./options.ts";
import type { RowReader, RowSink } from "./row-reader.ts";
import { tablesIn } from "./table.ts";
import type { Table } from "./types.ts";

/** Gives `reader` the rows of separated text or of a workbook, and pauses after each batch with the line reached. */
export async function* readSheets(
  bytes: AsyncIterable<Buffer>,
  reader: RowReader,
  sink: RowSink,
  maxBytes?: number,
): AsyncGenerator<number> {
  let line = 1;
  try {
    const tables = await tablesIn(bytes, (name) => isKnownName(name, reader.settings.map), maxBytes);
    const logs = reader.settings.map.answer ? [] : tables.filter(holdsRecords);
    for (const table of logs) yield* readRecords(table, sink);
    if (logs.length > 0) return;
    const sheets = tables.map((table) => ({ ...table, layout: layoutOf(table, reader.settings) }));
    // Beside a sheet of conversations, one of notes or totals is no fault.
    const usable = sheets.filter(({ layout }) => layout.kind !== "unknown");
    for (const { layout, rows, sheet, headerLine } of usable.length > 0 ? usable : sheets) {
      line = headerLine;
      if (!isClear(layout)) {
        reader.fault({ line, sheet }, layout.reason);
        continue;
      }
      for await (const batch of rows) {
        for (const row of batch) {
          line = row.line;
          const size = row.cells.reduce((sum, cell) => sum + cell.length + 1, 0);
          if (row.fault) reader.fault({ line, sheet }, row.fault);
          else reader.add({ layout, cells: row.cells, line, bytes: size, sheet });
        }
        yield line;
      }
      if (line === headerLine && usable.length === 1) {
        reader.fault({ line, sheet }, "No conversation: the table has a header, and no rows below it.");
      }
    }
  } catch (error) {
    if (error instanceof WrongEncoding) throw error;
    const unreadable = error instanceof UserError && error.code === "invalid" && reader.count === 0;
    if (!unreadable && !(error instanceof DamagedInput)) throw error;
    sink.fault(line, error.message);
  }
}

const holdsRecords = ({ header }: Table): boolean =>
  recordShapeOf(Object.fromEntries(header.map((name) => [name, ""])))?.isCall === true;

/** A gateway's log that was exported as a table, with its bodies as JSON in the cells. */
async function* readRecords({ header, rows }: Table, sink: RowSink): AsyncGenerator<number> {
  for await (const batch of rows) {
    for (const { line, cells, fault } of batch) {
      if (fault) sink.fault(line, fault);
      else sink.read(Object.fromEntries(header.map((name, at) => [name, isBlank(cells[at]) ? null : cells[at]])), line);
    }
    yield batch.at(-1)?.line ?? 1;
  }
}

function layoutOf({ header }: Table, { map }: TableSettings): Layout | Unclear {
  const absent = Object.entries(map).find(([, column]) => column && columnsNamed(header, column).length === 0);
  return absent ? { kind: "unknown", reason: noSuchColumn(...absent, header) } : findLayout(header, map);
}
