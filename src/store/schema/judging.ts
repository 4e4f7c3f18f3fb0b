import type { Migration } from "./migration.ts";

/** One distinct set of tool definitions. It lives as long as some conversation's `toolSet` names it. */
export interface ToolSetRow {
  projectKey: number;
  hash: string;
  /** JSON: the definitions, in the order of their names. */
  definitions: string;
}

export interface JudgingTables {
  tool_sets: ToolSetRow;
}

export const judgingMigration: Migration = {
  name: "0035-what-judges-read",
  statements: ({ name }) => [
    `create table tool_sets (
      "projectKey" bigint not null, hash ${name} not null, definitions text not null, primary key ("projectKey", hash))`,
    `alter table conversations add column "toolSet" ${name}`,
    `create index conversations_by_tool_set on conversations ("projectKey", "toolSet") where "toolSet" is not null`,
    "alter table score_notes add column problem text",
    // Evaluators now read the agent's instructions, so their scores do not compare with the earlier ones.
    `update evaluators set version = version + 1 where "deletedAt" is null`,
  ],
};
