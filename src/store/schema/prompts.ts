import type { Migration } from "./migration.ts";

export type PromptTables = Record<never, never>;

export const promptsMigration: Migration = { name: "0013-prompts", statements: () => [] };
