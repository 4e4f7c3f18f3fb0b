import type { Occasion } from "../../core/evaluators/sampling.ts";
import type { SkipCause } from "../../core/evaluators/skips.ts";
import type { Migration } from "./migration.ts";

/** An evaluator's score row for one answer. Only those with a score enter the rollups. An undrawn answer has none. */
export interface EvaluationRow {
  answerKey: number;
  evaluatorId: string;
  projectKey: number;
  version: string;
  status: "pending" | "scored" | "skipped" | "failed";
  /** 0–100: the mean of `samples` scorings. Null while a second scoring is due. */
  score: number | null;
  firstScore: number | null;
  samples: number;
  /** The chance, above 0 and up to 1, that this answer had of being judged. */
  chance: number;
  /** `chance` as it was drawn, before allowing for drawn answers that were skipped. */
  drawChance: number;
  occasion: Occasion;
  skipped: SkipCause | null;
  /** The judge's reason, or why the judge failed. */
  reason: string | null;
  model: string | null;
  inputTokens: number;
  outputTokens: number;
  /** JSON: each scoring's score, reason and raw reply. Null once the conversation's text is erased, as is `reason`. */
  replies: string | null;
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
      chance double precision not null, "drawChance" double precision not null default 1,
      occasion text not null default 'sample', skipped text, reason text, model text,
      "inputTokens" bigint not null default 0, "outputTokens" bigint not null default 0, replies text,
      "updatedAt" bigint not null, primary key ("answerKey", "evaluatorId"))`,
    `create index evaluations_by_evaluator on evaluations ("projectKey", "evaluatorId", status, "answerKey")`,
  ],
};
