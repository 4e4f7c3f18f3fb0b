import type { Migration } from "./migration.ts";

export type ProviderTables = Record<never, never>;

export const providersMigration: Migration = { name: "0008-providers", statements: () => [] };
