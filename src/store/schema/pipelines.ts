import type { Source } from "../../core/conversation/types.ts";
import type { PipelineCell, RubricCell } from "../../core/pipelines/rollup.ts";
import type { PipelineKey } from "../../core/pipelines/types.ts";
import type { Migration } from "./migration.ts";

interface Filed {
  projectKey: number;
  conversationKey: number;
  day: string;
  environment: string;
  channel: string;
  source: Source;
  tags: string;
}

/** A conversation's current score row of one pipeline. It holds no text, and outlives its conversation. */
export interface PipelineResultRow extends Filed {
  pipeline: PipelineKey;
  /** Null once erased. */
  conversationId: string | null;
  /** The conversation's start. */
  at: number;
  /** The conversation's own agent. The result is credited to `agents`, a JSON list of all that took part. */
  agent: string;
  agents: string;
  /** 0–1; null for `knowledge` where nothing was retrieved. */
  score: number | null;
  /** One bit for each of FLAG_REASONS, as decided when the row was stored. */
  flags: number;
  /** JSON, as is `turns`, the positions that the reason points to. */
  measures: string;
  turns: string;
  origin: "judge" | "api" | "demo";
  /** The judge's version, else the origin. */
  version: string;
  model: string | null;
  /** Of being drawn, 0–1. */
  chance: number;
  scoredAt: number;
}

/** What a result has that is erased with the conversation's text. */
export interface PipelineNoteRow {
  projectKey: number;
  conversationKey: number;
  pipeline: PipelineKey;
  reason: string | null;
  /** A hash of the messages that the result is about. */
  digest: string;
}

/** The judge's last go at a conversation. It is erased with the conversation's text. */
export interface PipelineRunRow {
  projectKey: number;
  conversationKey: number;
  status: "scored" | "skipped" | "failed";
  /** Why it was skipped or failed. */
  problem: string | null;
  rawReply: string | null;
  inputTokens: number;
  outputTokens: number;
  ranAt: number;
}

/** The list of flagged conversations, in its order: a row for each agent that took part, and one for EVERY agent. */
export interface PipelineFlagRow extends Filed {
  agent: string;
  /** The health score in billionths, with none after all others. */
  rank: number;
  /** The negative of the conversation's start, so that the newest sorts first. */
  age: number;
  flags: number;
}

export interface PipelineTables {
  pipeline_results: PipelineResultRow;
  pipeline_notes: PipelineNoteRow;
  pipeline_runs: PipelineRunRow;
  pipeline_flags: PipelineFlagRow;
  daily_pipelines: PipelineCell & { projectKey: number };
  daily_rubric: RubricCell & { projectKey: number };
}

const SUMS = `conversations flaggedConversations overallCount overallSum overallSquares
  qualityEvaluated qualityFlagged qualityCount qualitySum qualitySquares
  hallucinationEvaluated hallucinationFlagged hallucinationCount hallucinationSum hallucinationSquares
  guardrailsEvaluated guardrailsFlagged guardrailsCount guardrailsSum guardrailsSquares
  knowledgeEvaluated knowledgeFlagged knowledgeCount knowledgeSum knowledgeSquares
  contextEvaluated contextFlagged contextCount contextSum contextSquares
  consistencyCount consistencySum contradictions falsePositiveSum falseNegativeSum bypasses
  retrievalPrecisionSum citationRateSum duplications handoffs`
  .split(/\s+/)
  .map((column) => `"${column}" double precision not null`)
  .join(", ");

export const pipelinesMigration: Migration = {
  name: "0011-pipelines",
  statements: ({ key, name, clustered }) => {
    const labels = `"projectKey" bigint not null, agent ${name} not null, day ${name} not null,
      environment ${name} not null, channel ${name} not null, source ${name} not null, tags ${name} not null`;
    const scopeKey = `"projectKey", slice, agent, day, environment, channel, source, tags`;
    return [
      `create table pipeline_results (
        "conversationKey" bigint not null, pipeline ${name} not null, ${labels}, "conversationId" text,
        at bigint not null, agents text not null, score double precision, flags integer not null,
        measures text not null, turns text not null, origin text not null, version text not null, model text,
        chance double precision not null, "scoredAt" bigint not null,
        primary key ("conversationKey", pipeline)) ${clustered}`,
      `create index pipeline_results_by_time on pipeline_results ("projectKey", at)`,
      `create table pipeline_notes (
        "conversationKey" bigint not null, pipeline ${name} not null, "projectKey" bigint not null, reason text,
        digest text not null, primary key ("conversationKey", pipeline))`,
      `create table pipeline_runs (
        "conversationKey" ${key}, "projectKey" bigint not null, status text not null, problem text, "rawReply" text,
        "inputTokens" bigint not null, "outputTokens" bigint not null, "ranAt" bigint not null)`,
      `create table pipeline_flags (
        ${labels}, rank bigint not null, age bigint not null, "conversationKey" bigint not null, flags integer not null,
        primary key ("projectKey", agent, rank, age, "conversationKey")) ${clustered}`,
      `create index pipeline_flags_by_day on pipeline_flags ("projectKey", agent, day)`,
      `create index pipeline_flags_by_conversation on pipeline_flags ("conversationKey")`,
      `create table daily_pipelines (slice ${name} not null, ${labels}, ${SUMS}, primary key (${scopeKey})) ${clustered}`,
      `create table daily_rubric (
        slice ${name} not null, ${labels}, dimension ${name} not null, count double precision not null,
        sum double precision not null, primary key (${scopeKey}, dimension)) ${clustered}`,
    ];
  },
};
