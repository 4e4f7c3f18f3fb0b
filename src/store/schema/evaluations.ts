import type { Migration } from "./migration.ts";

/** An evaluator's score row for one answer. Only those with a score enter the rollups. */
export interface EvaluationRow {
  answerKey: number;
  evaluatorId: string;
  projectKey: number;
  version: string;
  status: "pending" | "scored" | "skipped" | "failed";
  /** 0–100: the mean of `samples` scorings. */
  score: number | null;
  firstScore: number | null;
  samples: number;
  /** The chance, above 0 and up to 1, that this answer had of being judged. */
  chance: number;
  reason: string | null;
  updatedAt: number;
}

export interface EvaluationTables {
  evaluations: EvaluationRow;
}

export const evaluationsMigration: Migration = {
  name: "0003-evaluations",
  statements: ({ name }) => [
    `create table evaluations (
      "answerKey" bigint not null, "evaluatorId" ${name} not null, "projectKey" bigint not null, version text not null,
      status text not null, score double precision, "firstScore" double precision, samples integer not null,
      chance double precision not null, reason text, "updatedAt" bigint not null, primary key ("answerKey", "evaluatorId"))`,
  ],
};
