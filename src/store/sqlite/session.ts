import type { AnyRow } from "../insert-sql.ts";
import { kyselyOver } from "../kysely.ts";
import { between, SCAN_ROWS, type Session, selectAll } from "../session.ts";
import { PAGE_BYTES, SqliteConnection } from "./connection.ts";
import { executor, insertRows } from "./statements.ts";

export function openSqliteSession(path: string, options: { readOnly: boolean }): Session {
  const connection = new SqliteConnection(path, options);
  const execute = executor(connection);
  const run = (sql: string) => execute(sql, []);
  if (!options.readOnly) connection.database.exec(`pragma page_size = ${PAGE_BYTES}; pragma secure_delete = on`);
  return {
    dialect: "sqlite",
    db: kyselyOver("sqlite", execute),
    snapshot: (work) => between(run, "begin", work),
    transaction: (work) => between(run, "begin immediate", work),
    async *scan(table) {
      let rows: AnyRow[] = [];
      for (const values of connection.prepare(selectAll(table)).statement.iterate() as Iterable<unknown[]>) {
        rows.push(Object.fromEntries(table.columns.map((column, index) => [column, values[index]])));
        if (rows.length < SCAN_ROWS) continue;
        yield rows;
        rows = [];
      }
      yield rows;
    },
    insert: async (table, rows) => insertRows(connection, table, rows),
    lastKey: async () => ((await run("select value from last_key")).rows[0] as { value: number }).value,
    setLastKey: async (key) => void (await execute("update last_key set value = ?", [key])),
    close: async () => connection.close(),
  };
}
