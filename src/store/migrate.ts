import { sql } from "kysely";
import { UserError } from "../core/errors.ts";
import { MIGRATIONS } from "./schema/index.ts";
import { COLUMN_TYPES } from "./schema/migration.ts";
import type { Reader } from "./store.ts";

export async function appliedMigrations({ db, dialect }: Reader): Promise<string[]> {
  const table =
    dialect === "sqlite"
      ? sql`select 1 from sqlite_schema where name = 'migrations'`
      : sql`select 1 where to_regclass('migrations') is not null`;
  if ((await table.execute(db)).rows.length === 0) return [];
  return (await db.selectFrom("migrations").select("name").execute()).map((row) => row.name);
}

/** Refuses, before anything is written, a store that a later version has migrated. */
export async function assertNotNewer(reader: Reader): Promise<void> {
  const unknown = (await appliedMigrations(reader)).find((name) => !MIGRATIONS.some((known) => known.name === name));
  if (unknown) {
    throw new UserError(
      "conflict",
      `This store was written by a newer version of Marksheet (migration ${unknown}). It was left untouched: upgrade Marksheet to open it.`,
    );
  }
}

export async function isUpToDate(reader: Reader): Promise<boolean> {
  const applied = await appliedMigrations(reader);
  return MIGRATIONS.every(({ name }) => applied.includes(name));
}

/** Call it in a transaction. With `only`, it makes the schema of an earlier version. */
export async function migrate(tx: Reader, only?: readonly string[]): Promise<void> {
  const applied = await appliedMigrations(tx);
  if (applied.length === 0) await sql`create table if not exists migrations (name text primary key)`.execute(tx.db);
  for (const { name, statements } of MIGRATIONS) {
    if (applied.includes(name) || (only && !only.includes(name))) continue;
    for (const statement of statements(COLUMN_TYPES[tx.dialect])) await sql.raw(statement).execute(tx.db);
    await tx.db.insertInto("migrations").values({ name }).execute();
  }
}
