import type { Migration } from "./migration.ts";

export type ReviewTables = Record<never, never>;

export const reviewsMigration: Migration = { name: "0010-reviews", statements: () => [] };
