export interface Row {
  /** Where the row starts: a line of the file, or a row of the sheet. */
  line: number;
  /** Trimmed text, one for each name in the header. A spreadsheet's date is ISO 8601 without a zone. */
  cells: string[];
  /** Why the row could not be read. It then has no cells. */
  fault?: string;
}

export interface Table {
  /** A name that repeats has a number added, as in `answer (2)`. A column without a name has an empty one. */
  header: string[];
  headerLine: number;
  /** Set for a workbook of several sheets. */
  sheet?: string;
  /** The rows below the header, a batch at a time, without empty ones and repeats of the header. */
  rows: AsyncIterable<Row[]> | Iterable<Row[]>;
}

/** True for a column name that the caller looks for. The header is the row with the most of them. */
export type KnowsName = (name: string) => boolean;
