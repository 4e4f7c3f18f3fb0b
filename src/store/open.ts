import { describeLocation, explainFault, type StoreLocation } from "./location.ts";
import type { Store } from "./store.ts";

/** Opens the store and brings its schema up to date. Only the driver in use is loaded. */
export async function openStore(location: StoreLocation): Promise<Store> {
  const { data, databaseUrl } = location;
  try {
    if (databaseUrl) return await (await import("./postgres/postgres-store.ts")).openPostgresStore(databaseUrl);
    return await (await import("./sqlite/sqlite-store.ts")).openSqliteStore(data);
  } catch (error) {
    throw explainFault(`Cannot open ${describeLocation(location)}`, error);
  }
}
