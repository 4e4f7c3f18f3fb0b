import type { Migration } from "./migration.ts";

export type JobTables = Record<never, never>;

export const jobsMigration: Migration = { name: "0005-jobs", statements: () => [] };
