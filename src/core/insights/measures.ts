import type { Source } from "../conversation/types.ts";

/** The counters of `daily_totals`. Each rule has a count and a sum, and each signal a count. */
export const TOTAL_MEASURES = [
  "conversations",
  "unanswered",
  "helpful",
  "notHelpful",
  "handoffs",
  "usageCount",
  "inputTokens",
  "outputTokens",
  "cachedInputTokens",
  "latencyCount",
  "latencySum",
  "toolSuccessCount",
  "toolSuccessSum",
  "evidenceCount",
  "evidenceSum",
  "queryValidityCount",
  "queryValiditySum",
  "answerFormatCount",
  "answerFormatSum",
  "completionCount",
  "completionSum",
  "feedbackCount",
  "feedbackSum",
  "unsupported_value",
  "repeated_reply",
  "tool_loop",
] as const;
export type Totals = Record<(typeof TOTAL_MEASURES)[number], number>;

/**
 * The sums of `daily_scores`. With S a cluster's weighted sum of scores and W its weight, `…SS`, `…SW` and `…WW` add up
 * S², S·W and W² over clusters, from which an interval follows. Rules have weight 1; `judgedWeight` and
 * `judgedWeighted` cover first scorings, weighted by 1 / their chance, and `judgedSum` is the plain sum of scores.
 */
export const SCORE_MEASURES = [
  "answers",
  "toolCalls",
  "toolErrors",
  "rulesCount",
  "rulesSum",
  "rulesClusters",
  "rulesSS",
  "rulesSW",
  "rulesWW",
  "judgedCount",
  "judgedSum",
  "judgedWeight",
  "judgedWeighted",
  "judgedClusters",
  "judgedSS",
  "judgedSW",
  "judgedWW",
] as const;
export type ScoreSums = Record<(typeof SCORE_MEASURES)[number], number>;

/**
 * What `daily_scores` groups by. `all` has the one value "". A `prompt` is `key@version`; a `scorer` is
 * `rules@version` or `<evaluator id>@version`; a `tool` covers the answers that called it. An answer without a model,
 * prompt or skill has no row under that facet.
 */
export type Facet = "all" | "agent" | "channel" | "model" | "prompt" | "skill" | "tool" | "scorer";

/** Each answer is counted for its agent and again for all agents; likewise with and without its tags. */
export const EVERY = "";

export interface RollupScope {
  /** 1 where `tags` is not EVERY, so that an index keeps the two kinds of row apart. */
  tagged: 0 | 1;
  agent: string;
  day: string;
  environment: string;
  source: Source;
  tags: string;
}

export type TotalsCell = RollupScope & Totals;
export type ScoresCell = RollupScope & { facet: Facet; value: string } & ScoreSums;

/** Spelt out, as is the next, since spreading zeros into a cell cost more than all the rest of ingest. */
export function emptyTotalsCell({ tagged, agent, day, environment, source, tags }: RollupScope): TotalsCell {
  // biome-ignore format: a table reads better in rows.
  return {
    tagged, agent, day, environment, source, tags,
    conversations: 0, unanswered: 0, helpful: 0, notHelpful: 0, handoffs: 0, usageCount: 0, inputTokens: 0,
    outputTokens: 0, cachedInputTokens: 0, latencyCount: 0, latencySum: 0, toolSuccessCount: 0, toolSuccessSum: 0,
    evidenceCount: 0, evidenceSum: 0, queryValidityCount: 0, queryValiditySum: 0, answerFormatCount: 0,
    answerFormatSum: 0, completionCount: 0, completionSum: 0, feedbackCount: 0, feedbackSum: 0,
    unsupported_value: 0, repeated_reply: 0, tool_loop: 0,
  };
}

export function emptyScoresCell(
  { tagged, agent, day, environment, source, tags }: RollupScope,
  facet: Facet,
  value: string,
): ScoresCell {
  // biome-ignore format: a table reads better in rows.
  return {
    tagged, agent, day, environment, source, tags, facet, value,
    answers: 0, toolCalls: 0, toolErrors: 0, rulesCount: 0, rulesSum: 0, rulesClusters: 0, rulesSS: 0, rulesSW: 0,
    rulesWW: 0, judgedCount: 0, judgedSum: 0, judgedWeight: 0, judgedWeighted: 0, judgedClusters: 0, judgedSS: 0,
    judgedSW: 0, judgedWW: 0,
  };
}

function zeros<K extends string>(measures: readonly K[]): Readonly<Record<K, number>> {
  return Object.fromEntries(measures.map((measure) => [measure, 0])) as Record<K, number>;
}

export const NO_TOTALS = zeros(TOTAL_MEASURES);
export const NO_SCORES = zeros(SCORE_MEASURES);

export function addScoreSums(a: ScoreSums, b: ScoreSums): ScoreSums {
  const sum = { ...NO_SCORES };
  for (const measure of SCORE_MEASURES) sum[measure] = a[measure] + b[measure];
  return sum;
}
