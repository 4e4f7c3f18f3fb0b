import type { Migration } from "./migration.ts";

export type AccessTables = Record<never, never>;

export const accessMigration: Migration = { name: "0006-access", statements: () => [] };
