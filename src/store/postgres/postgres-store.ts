import pg from "pg";
import { asStorageFault } from "../faults.ts";
import { type AnyRow, insertSql } from "../insert-sql.ts";
import { PostgresJobs } from "../jobs/postgres-jobs.ts";
import { type Execute, kyselyOver, storable } from "../kysely.ts";
import { assertNotNewer, migrate } from "../migrate.ts";
import { NO_PROJECT, type OnConflict, type Reader, type Store, type Tx } from "../store.ts";
import { type Transaction, WriteQueue } from "../write-queue.ts";

/** Sets our advisory locks apart from those of other programs in the same database. */
const LOCK_SPACE = 7318;
const MAX_PARAMETERS = 30_000;

const { INT8, NUMERIC } = pg.types.builtins;
const numberTypes: pg.CustomTypesConfig = {
  getTypeParser: (type: number) => (type === INT8 || type === NUMERIC ? Number : pg.types.getTypeParser(type)),
};

export async function openPostgresStore(url: string): Promise<Store> {
  const pool = new pg.Pool({ connectionString: url, max: 12, connectionTimeoutMillis: 5000, types: numberTypes });
  // A connection that breaks also fails its query, which is where the fault is handled.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));

  const queues = new Map<number, WriteQueue>();
  const reader: Reader = { dialect: "postgres", db: kyselyOver("postgres", executor(pool)) };
  const access = {
    ...reader,
    slow: reader,
    write<T>(projectKey: number, work: (tx: Tx) => Promise<T>): Promise<T> {
      const queue = queues.get(projectKey) ?? new WriteQueue(() => begin(pool, jobs, projectKey));
      queues.set(projectKey, queue);
      return queue.write(work);
    },
  };
  const jobs: PostgresJobs = new PostgresJobs(access, url);
  try {
    await assertNotNewer(reader);
    await access.write(NO_PROJECT, async (tx) => {
      await migrate(tx);
      await jobs.migrate();
    });
  } catch (error) {
    await pool.end();
    throw error;
  }
  return {
    ...access,
    jobs,
    async close() {
      await Promise.all([...queues.values()].map((queue) => queue.idle()));
      await pool.end();
    },
  };
}

function executor(client: pg.Pool | pg.PoolClient): Execute {
  return async (sql, parameters) => {
    try {
      const { rows, rowCount } = await client.query(sql, parameters.map(storable));
      return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
    } catch (error) {
      throw asStorageFault(error);
    }
  };
}

async function begin(pool: pg.Pool, jobs: PostgresJobs, projectKey: number): Promise<Transaction> {
  const client = await pool.connect().catch((error: unknown) => Promise.reject(asStorageFault(error)));
  const execute = executor(client);
  const transaction: Transaction = {
    tx: {
      dialect: "postgres",
      db: kyselyOver("postgres", execute),
      insertMany: (table, rows, onConflict) =>
        insertRows(execute, table, rows as readonly object[] as AnyRow[], onConflict as OnConflict<AnyRow> | undefined),
      async reserveKeys(count) {
        const { rows } = await execute("select nextval('keys') as key from generate_series(1, $1) order by 1", [count]);
        return (rows as { key: number }[]).map((row) => row.key);
      },
      enqueue: (newJobs) => jobs.enqueue(transaction.tx, newJobs),
    },
    execute: (sql) => execute(sql, []),
    async commit() {
      // After a failed statement, a bare COMMIT would roll back and report no error.
      await execute("select 1; commit", []);
      client.release();
    },
    abandon: () =>
      execute("rollback", []).then(
        () => client.release(),
        () => client.release(true),
      ),
  };
  try {
    await execute(`begin; select pg_advisory_xact_lock(${LOCK_SPACE}, ${projectKey})`, []);
  } catch (error) {
    await transaction.abandon();
    throw error;
  }
  return transaction;
}

async function insertRows(
  execute: Execute,
  table: string,
  rows: AnyRow[],
  onConflict?: OnConflict<AnyRow>,
): Promise<void> {
  if (!rows[0]) return;
  const columns = Object.keys(rows[0]);
  const { head, tail } = insertSql("postgres", table, columns, onConflict);
  const rowsPerStatement = Math.floor(MAX_PARAMETERS / columns.length);
  for (let start = 0; start < rows.length; start += rowsPerStatement) {
    const parameters: unknown[] = [];
    const placeholder = (value: unknown): string => (value === null ? "null" : `$${parameters.push(value)}`);
    const tuples = rows
      .slice(start, start + rowsPerStatement)
      .map((row) => `(${columns.map((column) => placeholder(row[column])).join(",")})`);
    await execute(head + tuples.join(",") + tail, parameters);
  }
}
