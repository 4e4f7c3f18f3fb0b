import { z } from "zod";
import { AGENT_METRICS } from "../core/pipelines/status.ts";
import { PIPELINE_KEYS } from "../core/pipelines/types.ts";
import { count, dayRangeView, eachOf, flag, mean } from "./common.ts";
import { endpoint } from "./endpoint.ts";
import { healthStatus, pipelineQuery, statusCounts } from "./pipelines.ts";

/** Below this many conversations, one more flagged moves a rate across a whole band. */
export const FEW_CONVERSATIONS = 20;

const figures = z.object({
  conversations: count.describe("Those with a result of any pipeline."),
  evaluated: eachOf(PIPELINE_KEYS, count).describe("What each pipeline's figure rests on."),
  quality: mean.describe("1–5."),
  hallucinationRate: mean.describe("Percent."),
  knowledgeGaps: count.nullable(),
  knowledgeGapRate: mean.describe("Percent."),
  safety: mean.describe("The guardrail pass rate, in percent: not Monitor's Safety."),
  context: mean.describe("0–5."),
  rulesScore: mean.describe("0–100."),
  answers: count.describe("Those that the rules score rests on."),
});
export type AgentFigures = z.output<typeof figures>;

const compared = figures.extend({ previous: figures.nullable().describe("Null without `compare`.") });

const agent = compared.extend({
  name: z.string(),
  status: healthStatus.describe("Its worst metric's."),
  statuses: eachOf(AGENT_METRICS, healthStatus),
  few: z.boolean().describe(`Its results rest on fewer than ${FEW_CONVERSATIONS} conversations.`),
});
export type AgentPerformance = z.output<typeof agent>;

const performance = z.object({
  range: dayRangeView,
  previousRange: dayRangeView.nullable(),
  environments: z.array(z.string()).describe("Those that these figures mix."),
  agents: z.array(agent).describe("Worst first."),
  totals: compared
    .extend({ agents: count, status: healthStatus, statuses: statusCounts })
    .describe("`conversations` is summed per agent; the metrics count each conversation once."),
  days: z.array(
    z.object({
      day: z.string(),
      quality: mean,
      flagged: count.nullable().describe("Conversations; null on a day without results."),
      conversations: count,
      previousQuality: mean.describe("On the matching day of the previous period."),
    }),
  ),
});
export type Performance = z.output<typeof performance>;

export const getPerformance = endpoint({
  method: "GET",
  path: "/performance",
  summary: "Each agent's metrics and status over a range of days, by default 30",
  access: "dashboards",
  query: pipelineQuery.extend({ compare: flag.optional().describe("Add the period of the same length just before.") }),
  response: performance,
});
