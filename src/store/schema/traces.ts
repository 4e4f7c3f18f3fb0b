import type { Migration } from "./migration.ts";

export type TraceTables = Record<never, never>;

export const tracesMigration: Migration = { name: "0007-traces", statements: () => [] };
