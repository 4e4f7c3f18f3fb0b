import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { asStorageFault } from "../faults.ts";
import { type AnyRow, insertSql } from "../insert-sql.ts";
import { SqliteJobs } from "../jobs/sqlite-jobs.ts";
import { type Execute, kyselyOver, storable } from "../kysely.ts";
import { assertNotNewer, migrate } from "../migrate.ts";
import type { OnConflict, Reader, Store, Tx } from "../store.ts";
import { type Transaction, WriteQueue } from "../write-queue.ts";
import { SqliteConnection } from "./connection.ts";
import { ReaderPool } from "./reader-pool.ts";

export const DATABASE_FILE = "marksheet.db";

/** `secure_delete` overwrites erased text. The larger log spreads a checkpoint's cost over more commits. */
const WRITER_PRAGMAS = `pragma journal_mode = wal; pragma synchronous = full; pragma secure_delete = on;
  pragma cache_size = -32000; pragma wal_autocheckpoint = 4000; pragma journal_size_limit = 67108864`;

export async function openSqliteStore(folder: string): Promise<Store> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const path = join(folder, DATABASE_FILE);
  const writer = new SqliteConnection(path, { readOnly: false });
  const execute = executor(writer);
  const writing: Reader = { dialect: "sqlite", db: kyselyOver("sqlite", execute) };
  try {
    await assertNotNewer(writing);
  } catch (error) {
    writer.close();
    throw error;
  }
  writer.database.exec(`pragma page_size = 8192; ${WRITER_PRAGMAS}`);

  const transaction: Transaction = {
    tx: {
      ...writing,
      insertMany: async (table, rows, onConflict) =>
        insertRows(writer, table, rows as readonly object[] as AnyRow[], onConflict as OnConflict<AnyRow> | undefined),
      reserveKeys: (count) => reserveKeys(execute, count),
      enqueue: (newJobs) => jobs.enqueue(transaction.tx, newJobs),
    },
    execute: (sql) => execute(sql, []),
    commit: async () => void (await execute("commit", [])),
    abandon: async () => void (await execute("rollback", []).catch(() => {})),
  };
  const queue = new WriteQueue(async () => {
    await execute("begin immediate", []);
    return transaction;
  });
  await queue.write(migrate);

  const quick = new SqliteConnection(path, { readOnly: true });
  const pool = new ReaderPool(path);
  const access = {
    dialect: "sqlite" as const,
    db: kyselyOver("sqlite", executor(quick)),
    slow: { dialect: "sqlite" as const, db: kyselyOver("sqlite", executor(pool)) },
    write: <T>(_projectKey: number, work: (tx: Tx) => Promise<T>) => queue.write(work),
  };
  const jobs: SqliteJobs = new SqliteJobs(access);
  return {
    ...access,
    jobs,
    async close() {
      await queue.idle();
      await pool.close();
      quick.close();
      writer.close();
    },
  };
}

function executor(connection: SqliteConnection | ReaderPool): Execute {
  return async (sql, parameters) => {
    try {
      return await connection.execute(sql, parameters.map(storable));
    } catch (error) {
      throw asStorageFault(error);
    }
  };
}

function insertRows(writer: SqliteConnection, table: string, rows: AnyRow[], onConflict?: OnConflict<AnyRow>): void {
  if (!rows[0]) return;
  const columns = Object.keys(rows[0]);
  const { head, tail } = insertSql("sqlite", table, columns, onConflict);
  try {
    const { statement } = writer.prepare(`${head}(${columns.map(() => "?").join(", ")})${tail}`);
    for (const row of rows) statement.run(...columns.map((column) => storable(row[column])));
  } catch (error) {
    throw asStorageFault(error);
  }
}

async function reserveKeys(execute: Execute, count: number): Promise<number[]> {
  const { rows } = await execute("update last_key set value = value + ? returning value", [count]);
  const last = (rows[0] as { value: number }).value;
  return Array.from({ length: count }, (_, index) => last - count + 1 + index);
}
