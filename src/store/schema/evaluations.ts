import type { Migration } from "./migration.ts";

/** The table moved into `scores`; see scores.ts. */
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
