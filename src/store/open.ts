import type { Store } from "./store.ts";

export interface StoreLocation {
  /** The folder of the embedded store. */
  data: string;
  /** Selects PostgreSQL. */
  databaseUrl?: string;
}

/** Opens the store and brings its schema up to date. Only the driver in use is loaded. */
export async function openStore({ data, databaseUrl }: StoreLocation): Promise<Store> {
  if (databaseUrl) return (await import("./postgres/postgres-store.ts")).openPostgresStore(databaseUrl);
  return (await import("./sqlite/sqlite-store.ts")).openSqliteStore(data);
}
