import type { Migration } from "./migration.ts";

export type AlertTables = Record<never, never>;

export const alertsMigration: Migration = { name: "0014-alerts", statements: () => [] };
