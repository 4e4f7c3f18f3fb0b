import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import type { QueryResult } from "kysely";

export const PAGE_BYTES = 8192;
const CACHED_STATEMENTS = 300;

interface Prepared {
  statement: StatementSyncInstance;
  /** Empty for a statement that gives no rows. */
  columns: string[];
}

/** One SQLite connection, with its statements kept prepared. */
export class SqliteConnection {
  readonly database: DatabaseSyncInstance;
  private readonly prepared = new Map<string, Prepared>();

  constructor(path: string, options: { readOnly: boolean }) {
    this.database = new DatabaseSync(path, { readOnly: options.readOnly, timeout: 5000 });
    // `secure_delete` overwrites deleted rows. A reader needs it for the copy that a backup makes.
    this.database.exec("pragma temp_store = memory; pragma secure_delete = on");
  }

  prepare(sql: string): Prepared {
    let prepared = this.prepared.get(sql);
    if (!prepared) {
      if (this.prepared.size >= CACHED_STATEMENTS) this.prepared.clear();
      const statement = this.database.prepare(sql);
      // Arrays cross from native code several times faster than objects.
      statement.setReturnArrays(true);
      prepared = { statement, columns: statement.columns().map((column) => column.name) };
      this.prepared.set(sql, prepared);
    }
    return prepared;
  }

  execute(sql: string, parameters: readonly unknown[]): QueryResult<unknown> {
    const { statement, columns } = this.prepare(sql);
    if (columns.length === 0) return { rows: [], numAffectedRows: BigInt(statement.run(...parameters).changes) };
    const rows = (statement.all(...parameters) as unknown[][]).map((values) => {
      const row: Record<string, unknown> = {};
      for (let index = 0; index < columns.length; index++) row[columns[index] as string] = values[index];
      return row;
    });
    return { rows };
  }

  close(): void {
    this.database.close();
  }
}
