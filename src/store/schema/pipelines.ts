import type { Migration } from "./migration.ts";

export type PipelineTables = Record<never, never>;

export const pipelinesMigration: Migration = { name: "0011-pipelines", statements: () => [] };
