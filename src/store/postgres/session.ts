import pg from "pg";
import { asStorageFault } from "../faults.ts";
import type { AnyRow } from "../insert-sql.ts";
import { kyselyOver } from "../kysely.ts";
import { between, SCAN_ROWS, type Session, selectAll } from "../session.ts";
import { NO_PROJECT } from "../store.ts";
import { beginWriting, connectionSettings, executor, insertRows } from "./statements.ts";

export async function openPostgresSession(url: string): Promise<Session> {
  // A connection that breaks also fails its query.
  const client = new pg.Client(connectionSettings(url)).on("error", () => {});
  await client.connect().catch((error: unknown) => Promise.reject(asStorageFault(error)));
  const execute = executor(client);
  const run = (sql: string) => execute(sql, []);
  return {
    dialect: "postgres",
    db: kyselyOver("postgres", execute),
    snapshot: (work) => between(run, "begin isolation level repeatable read, read only", work),
    // A server that starts meanwhile waits for this lock before it looks at the schema.
    transaction: (work) => between(run, beginWriting(NO_PROJECT), work),
    async *scan(table) {
      await run(`declare scan no scroll cursor for ${selectAll(table)}`);
      for (let more = true; more; ) {
        const { rows } = await run(`fetch ${SCAN_ROWS} from scan`);
        more = rows.length === SCAN_ROWS;
        yield rows as AnyRow[];
      }
      await run("close scan");
    },
    insert: (table, rows) => insertRows(execute, table, rows),
    lastKey: async () => ((await run("select last_value as key from keys")).rows[0] as { key: number }).key,
    setLastKey: async (key) => void (await execute("select setval('keys', $1)", [Math.max(1, key)])),
    close: () => client.end(),
  };
}
