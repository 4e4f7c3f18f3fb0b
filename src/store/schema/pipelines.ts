import type { Migration } from "./migration.ts";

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

/** These tables moved into `scores` and `daily_monitor`; see scores.ts. */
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
