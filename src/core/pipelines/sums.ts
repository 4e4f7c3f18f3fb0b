import { overallOf, RUBRIC_MAX } from "./score.ts";
import type { AgentMetrics } from "./status.ts";
import { PIPELINE_KEYS, type PipelineKey, type Result } from "./types.ts";

const PER_PIPELINE = ["Evaluated", "Flagged", "Count", "Sum", "Squares"] as const;

/**
 * The sums of `daily_monitor`. `…Count`, `…Sum` and `…Squares` are over the scores that exist, and those of
 * `overall` over each conversation's own overall score.
 */
export const PIPELINE_MEASURES = [
  "conversations",
  "flaggedConversations",
  "overallCount",
  "overallSum",
  "overallSquares",
  ...PIPELINE_KEYS.flatMap((key) => PER_PIPELINE.map((measure) => `${key}${measure}` as const)),
  "consistencyCount",
  "consistencySum",
  "contradictions",
  "falsePositiveSum",
  "falseNegativeSum",
  "bypasses",
  "retrievalPrecisionSum",
  "citationRateSum",
  "duplications",
  "handoffs",
] as const;
export type PipelineMeasure = (typeof PIPELINE_MEASURES)[number];
export type PipelineSums = Record<PipelineMeasure, number>;

export const NO_SUMS: Readonly<PipelineSums> = Object.fromEntries(
  PIPELINE_MEASURES.map((measure) => [measure, 0]),
) as PipelineSums;

export function totalOf(rows: readonly Partial<PipelineSums>[]): PipelineSums {
  const total = { ...NO_SUMS };
  for (const row of rows) for (const measure of PIPELINE_MEASURES) total[measure] += row[measure] ?? 0;
  return total;
}

function measureSums({ pipeline, measures }: Result): Partial<PipelineSums> {
  switch (pipeline) {
    case "quality":
      return {};
    case "hallucination":
      return {
        consistencyCount: Number(measures.consistency !== null),
        consistencySum: measures.consistency ?? 0,
        contradictions: Number(measures.contradiction),
      };
    case "guardrails":
      return {
        falsePositiveSum: measures.falsePositive,
        falseNegativeSum: measures.falseNegative,
        bypasses: Number(measures.bypass),
      };
    case "knowledge":
      return { retrievalPrecisionSum: measures.retrievalPrecision ?? 0, citationRateSum: measures.citationRate ?? 0 };
    case "context":
      return { duplications: Number(measures.duplication), handoffs: measures.handoffs };
  }
}

/** What one conversation's results add to the rollups. */
export function sumsOf(results: readonly Result[]): PipelineSums {
  const sums = { ...NO_SUMS, conversations: 1 };
  const addScore = (name: PipelineKey | "overall", score: number | null): void => {
    if (score === null) return;
    sums[`${name}Count`] = 1;
    sums[`${name}Sum`] = score;
    sums[`${name}Squares`] = score * score;
  };
  addScore("overall", overallOf(results));
  for (const result of results) {
    addScore(result.pipeline, result.score);
    sums[`${result.pipeline}Evaluated`] = 1;
    if (result.flags.length > 0) sums[`${result.pipeline}Flagged`] = sums.flaggedConversations = 1;
    Object.assign(sums, measureSums(result));
  }
  return sums;
}

/** A mean from 0 to 1. Taking results out of a sum can leave it a hair outside that scale. */
export function meanOf(sum: number, count: number): number | null {
  return count > 0 ? Math.min(1, Math.max(0, sum / count)) : null;
}

export function pipelineScore(sums: PipelineSums, pipeline: PipelineKey): number | null {
  return meanOf(sums[`${pipeline}Sum`], sums[`${pipeline}Count`]);
}

/** A group's overall score, as Monitor shows it. */
export function groupOverall(sums: PipelineSums): number | null {
  return overallOf(PIPELINE_KEYS.map((pipeline) => ({ pipeline, score: pipelineScore(sums, pipeline) })));
}

/** All that the Agents page reads. Each extra column slows its query when there are many agents. */
export const AGENT_MEASURES = [
  "conversations",
  ...PIPELINE_KEYS.map((key) => `${key}Evaluated` as const),
  "qualitySum",
  "hallucinationFlagged",
  "knowledgeFlagged",
  "guardrailsFlagged",
  "contextSum",
] as const;
export type AgentSums = Pick<PipelineSums, (typeof AGENT_MEASURES)[number]>;

/** Each rate divides by the conversations that its own pipeline evaluated. */
export function agentMetrics(sums: AgentSums): AgentMetrics {
  const percent = (part: number, whole: number): number | null => (whole > 0 ? (100 * part) / whole : null);
  const outOfFive = (sum: number, count: number): number | null => {
    const mean = meanOf(sum, count);
    return mean === null ? null : mean * RUBRIC_MAX;
  };
  return {
    quality: outOfFive(sums.qualitySum, sums.qualityEvaluated),
    hallucinationRate: percent(sums.hallucinationFlagged, sums.hallucinationEvaluated),
    knowledgeGaps: sums.knowledgeEvaluated > 0 ? sums.knowledgeFlagged : null,
    knowledgeGapRate: percent(sums.knowledgeFlagged, sums.knowledgeEvaluated),
    safety: percent(sums.guardrailsEvaluated - sums.guardrailsFlagged, sums.guardrailsEvaluated),
    context: outOfFive(sums.contextSum, sums.contextEvaluated),
  };
}
