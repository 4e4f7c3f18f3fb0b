import { z } from "zod";
import { FLAG_REASONS, PIPELINE_KEYS } from "../core/pipelines/types.ts";
import { count, dayRangeView, eachOf, mean, page, pageQuery, time } from "./common.ts";
import { endpoint } from "./endpoint.ts";
import { healthStatus, pipelineQuery, pipelineResult, statusCounts } from "./pipelines.ts";

const dimension = z.object({
  score: mean,
  flagged: count,
  status: healthStatus,
  evaluated: count,
  scored: count.describe("The conversations that the score rests on."),
  weight: z.number(),
});

const monitor = z.object({
  range: dayRangeView,
  evaluated: count.describe("The largest count among the five pipelines."),
  flags: count.describe("The sum of the five pipelines' flagged conversations."),
  flaggedConversations: count,
  overall: mean,
  status: healthStatus.describe("The worst dimension's."),
  statuses: statusCounts,
  environments: z.array(z.string()).describe("Those that these figures mix."),
  lastResultDay: z.string().nullable().describe("The project's latest day with a result, whatever the filters."),
  dimensions: z.object({
    quality: dimension.extend({
      rubric: z.array(z.object({ name: z.string(), mean: z.number(), score: z.number(), count })),
    }),
    hallucination: dimension.extend({ faithfulness: mean, consistency: mean, contradictions: count }),
    guardrails: dimension.extend({ falsePositive: mean, falseNegative: mean, bypasses: count }),
    knowledge: dimension.extend({ retrievalPrecision: mean, citationRate: mean, gaps: count }),
    context: dimension.extend({ duplications: count, handoffs: count }),
  }),
  days: z.array(eachOf(PIPELINE_KEYS, mean).extend({ day: z.string(), overall: mean, evaluated: count })),
});
export type Monitor = z.output<typeof monitor>;

export const getMonitor = endpoint({
  method: "GET",
  path: "/monitor",
  summary: "The five pipelines' scores over a range of days, by default 30",
  access: "dashboards",
  query: pipelineQuery,
  response: monitor,
});

const scoreBand = z.enum(["low", "middle", "high"]);
export type ScoreBand = z.output<typeof scoreBand>;

const flaggedQuery = pipelineQuery.extend(pageQuery.shape).extend({
  reason: z.enum(FLAG_REASONS).optional(),
  score: scoreBand.optional().describe("A health score below 0.5, from 0.5 to 0.7, or above 0.7."),
});
export type FlaggedQuery = z.output<typeof flaggedQuery>;

const flaggedConversation = z.object({
  id: z.string(),
  startedAt: time,
  agents: z.array(z.string()),
  environment: z.string(),
  channel: z.string(),
  health: mean.describe("The worst score among the dimensions that flagged it."),
  status: healthStatus,
  turn: count.nullable().describe("The position of the turn in question."),
  reasons: z.array(pipelineResult.pick({ pipeline: true, score: true, flags: true, reason: true, turns: true })),
  scores: z.record(z.string(), z.number()).nullable().describe("The rubric's, 1–5."),
});
export type FlaggedConversation = z.output<typeof flaggedConversation>;

export const listFlagged = endpoint({
  method: "GET",
  path: "/monitor/flagged",
  summary: "List flagged conversations, worst first",
  access: "read",
  query: flaggedQuery,
  response: page(flaggedConversation),
});
