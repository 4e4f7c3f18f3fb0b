import type { Migration } from "./migration.ts";

export interface CustomRuleRow {
  projectKey: number;
  /** Also the id of its metric. */
  name: string;
  /** JSON: the rest of what its author set. */
  definition: string;
  version: number;
  createdAt: number;
  updatedAt: number;
  /** A deleted rule keeps its row, since its scores stay. */
  deletedAt: number | null;
}

export interface CustomRuleTables {
  custom_rules: CustomRuleRow;
}

export const customRulesMigration: Migration = {
  name: "0033-custom-rules",
  statements: ({ name }) => [
    `create table custom_rules (
      "projectKey" bigint not null, name ${name} not null, definition text not null, version integer not null,
      "createdAt" bigint not null, "updatedAt" bigint not null, "deletedAt" bigint, primary key ("projectKey", name))`,
  ],
};
