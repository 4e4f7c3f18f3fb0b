import { z } from "zod";
import { pipelineReport } from "../core/pipelines/report.ts";
import { FLAG_REASONS, HEALTH_STATUSES, PIPELINE_KEYS } from "../core/pipelines/types.ts";
import { count, eachOf, filterQuery, mean, name, rangeQuery, time } from "./common.ts";
import { price } from "./cost.ts";
import { endpoint } from "./endpoint.ts";

export const healthStatus = z.enum(HEALTH_STATUSES);
export const statusCounts = eachOf(HEALTH_STATUSES, count);

/** The filters of Monitor and Agents. */
export const pipelineQuery = filterQuery.extend({ channel: name.optional() });
export type PipelineQuery = z.output<typeof pipelineQuery>;

export const pipelineResult = z.object({
  pipeline: z.enum(PIPELINE_KEYS),
  score: mean.describe("0–1; null for knowledge where nothing was retrieved."),
  status: healthStatus,
  flagged: z.boolean(),
  flags: z.array(z.enum(FLAG_REASONS)),
  measures: z.record(z.string(), z.union([z.number(), z.boolean(), z.null(), z.record(z.string(), z.number())])),
  reason: z.string().nullable(),
  turns: z.array(count).describe("The positions of the turns that the reason points to."),
  cut: z.boolean().describe("The conversation was too long for the judge to read whole."),
  origin: z.enum(["judge", "api", "demo"]),
  version: z.string(),
  model: z.string().nullable(),
  chance: z.number(),
  scoredAt: time,
});
export type PipelineResultView = z.output<typeof pipelineResult>;

const conversationResults = z.object({
  id: z.string(),
  overall: mean,
  agents: z.array(z.string()).describe("Those that the results are credited to."),
  results: z.array(pipelineResult),
  judge: z.object({
    status: z.enum(["pending", "scored", "skipped", "failed"]),
    reason: z.string().nullable().describe("Why it was skipped or failed."),
    dueAt: time.nullable(),
    tokens: count.nullable(),
    rawReply: z.string().nullable(),
  }),
});
export type ConversationResults = z.output<typeof conversationResults>;

export const postPipelineResults = endpoint({
  method: "POST",
  path: "/conversations/{id}/pipeline-results",
  summary: "Store the results of your own detectors, in place of those pipelines' earlier ones",
  access: "ingest",
  body: pipelineReport.refine(
    (report) => Object.keys(report).length > 0,
    `give at least one of ${PIPELINE_KEYS.join(", ")}`,
  ),
  response: conversationResults.pick({ id: true, agents: true, results: true }).describe("Those that were sent."),
  status: 201,
});

export const getPipelineResults = endpoint({
  method: "GET",
  path: "/conversations/{id}/pipeline-results",
  summary: "Get a conversation's results, with their reasons",
  access: "read",
  response: conversationResults,
});

const pastRun = rangeQuery
  .extend({
    agent: name.optional(),
    environment: name.optional(),
    samplePercent: z.number().min(0).max(100).optional().describe("By default the setting."),
    again: z.boolean().optional().describe("Also replace the judge's earlier results."),
  })
  .strict()
  .default({});
export type PastRun = z.output<typeof pastRun>;

const pastEstimate = z.object({
  conversations: count.describe("Those that would be judged."),
  tokens: count,
  ...price.shape,
  exact: z.boolean().describe("False where both figures are scaled up from a sample."),
});
export type PastEstimate = z.output<typeof pastEstimate>;

export const estimatePipelineRun = endpoint({
  method: "POST",
  path: "/pipelines/estimate",
  summary: "Estimate what running the pipelines over past conversations would cost",
  access: "manage",
  body: pastRun,
  response: pastEstimate,
});

export const startPipelineRun = endpoint({
  method: "POST",
  path: "/pipelines/run",
  summary: "Run the pipelines that are switched on over past conversations, as a job",
  access: "manage",
  body: pastRun,
  response: z.object({ status: z.literal("started") }),
  status: 202,
});
