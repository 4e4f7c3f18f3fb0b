import type { Migration } from "./migration.ts";

export type EvaluatorTables = Record<never, never>;

export const evaluatorsMigration: Migration = { name: "0009-evaluators", statements: () => [] };
