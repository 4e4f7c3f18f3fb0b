import { type AccessTables, accessMigration } from "./access.ts";
import { type ConversationTables, conversationsMigration } from "./conversations.ts";
import { type EvaluationTables, evaluationsMigration } from "./evaluations.ts";
import { type JobTables, jobsMigration } from "./jobs.ts";
import type { Migration } from "./migration.ts";
import { type ProjectTables, projectsMigration } from "./projects.ts";
import { type RollupTables, rollupsMigration } from "./rollups.ts";

export interface Tables
  extends ProjectTables,
    ConversationTables,
    EvaluationTables,
    RollupTables,
    JobTables,
    AccessTables {}

/** In the order in which they run. */
export const MIGRATIONS: readonly Migration[] = [
  projectsMigration,
  conversationsMigration,
  evaluationsMigration,
  rollupsMigration,
  jobsMigration,
  accessMigration,
];
