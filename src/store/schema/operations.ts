import type { Migration } from "./migration.ts";

export type OperationTables = Record<never, never>;

export const operationsMigration: Migration = { name: "0015-operations", statements: () => [] };
