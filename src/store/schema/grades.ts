import type { TrialKind, TrialStatus } from "../../core/grades/trial.ts";
import type { Value } from "../../core/grades/values.ts";
import type { Flag, Migration } from "./migration.ts";

/** A person's value for one metric of an answer or a conversation. One that was drawn has no value until it is given. */
export interface GradeRow extends Value {
  id: string;
  projectKey: number;
  metric: string;
  subjectKey: number;
  /** It may quote the conversation, and is erased with its text. */
  note: string | null;
  imported: Flag;
  gradedBy: string | null;
  gradedAt: number | null;
  drawnAt: number | null;
  /** Set where it is part of a random sample: of the scores whose subjects have keys up to this one. */
  sampledUpTo: number | null;
  /** A later grade has replaced it, or its conversation has gone on since. It no longer counts. */
  outdated: Flag;
}

/** A run of an evaluator on its graded set, as it is or beside a changed one. */
export interface TrialRow {
  key: number;
  id: string;
  projectKey: number;
  evaluatorId: string;
  kind: TrialKind;
  against: string;
  status: TrialStatus;
  /** The evaluator's when the trial began. */
  version: number;
  /** JSON: a Setup of services/grades/setup.ts. `after` is null until a draft is written, and once it is erased. */
  before: string;
  after: string | null;
  /** Why the draft is as it is. */
  reason: string | null;
  /** JSON: the keys of the subjects that the result is measured on. */
  subjects: string;
  /** JSON: the figures at its end, which hold no conversation text. */
  result: string | null;
  error: string | null;
  /** JSON: the calls and tokens of each model. */
  spent: string;
  createdAt: number;
  adoptedAt: number | null;
}

/** What one side of a trial made of one subject. It is no score, and is erased with the conversation's text. */
export interface TrialVerdictRow extends Value {
  trialKey: number;
  subjectKey: number;
  side: "before" | "after";
  projectKey: number;
  metric: string;
  /** The checksum of all that decides the request, so that a verdict is paid for once. */
  setup: string;
  status: "pending" | "scored" | "failed";
  /** The judge's, or why it failed. */
  reason: string | null;
  /** The model that wrote the trial's draft read this subject. */
  shown: Flag;
}

export interface GradeTables {
  grades: GradeRow;
  trials: TrialRow;
  trial_verdicts: TrialVerdictRow;
}

/** 0.1.0 kept a grade for each version of an evaluator. The latest given counts, and the others stay as outdated. */
export const gradesMigration: Migration = {
  name: "0036-grades",
  statements: ({ key, name }) => [
    "create table first_grades as select * from grades",
    "drop table grades",
    `create table grades (
      id ${name} not null, "projectKey" bigint not null, metric ${name} not null, "subjectKey" bigint not null,
      value double precision, label text, note text, imported integer not null, "gradedBy" text, "gradedAt" bigint,
      "drawnAt" bigint, "sampledUpTo" bigint, outdated integer not null, primary key ("projectKey", id))`,
    `insert into grades
      select id, "projectKey", "evaluatorId", "answerKey", (grade - 1) * 25, null, null, 0, "gradedBy", "gradedAt",
        "drawnAt", (select max(key) from answers),
        case when row_number() over (partition by "answerKey", "evaluatorId"
          order by coalesce("gradedAt", 0) desc, "drawnAt" desc, id) = 1 then 0 else 1 end
      from first_grades`,
    "drop table first_grades",
    `create index grades_by_subject on grades ("subjectKey")`,
    `create unique index grades_by_metric on grades ("projectKey", metric, "subjectKey") where outdated = 0`,
    `create table trials (
      key ${key}, id ${name} not null unique, "projectKey" bigint not null, "evaluatorId" ${name} not null,
      kind text not null, against text not null, status text not null, version integer not null, before text not null,
      after text, reason text, subjects text not null, result text, error text, spent text not null,
      "createdAt" bigint not null, "adoptedAt" bigint)`,
    `create index trials_by_evaluator on trials ("projectKey", "evaluatorId", key)`,
    `create table trial_verdicts (
      "trialKey" bigint not null, "subjectKey" bigint not null, side ${name} not null, "projectKey" bigint not null,
      metric ${name} not null, setup ${name} not null, status ${name} not null, value double precision, label text,
      reason text, shown integer not null, primary key ("trialKey", "subjectKey", side))`,
    `create index trial_verdicts_by_subject on trial_verdicts ("subjectKey")`,
    `create index trial_verdicts_pending on trial_verdicts ("trialKey") where status = 'pending'`,
  ],
};
