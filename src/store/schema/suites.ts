import type { Migration } from "./migration.ts";

export type SuiteTables = Record<never, never>;

export const suitesMigration: Migration = { name: "0012-suites", statements: () => [] };
