import { z } from "zod";
import { count, name } from "./common.ts";

export const metricValue = z.union([z.number(), z.boolean(), z.string()]);

const bound = z.coerce.number("must be a number");

/** The filters that both lists have, by which each figure of a metric leads to its answers or conversations. */
export const metricFilterQuery = z.object({
  channel: name.optional(),
  model: name.optional(),
  prompt: z.string().max(600).optional().describe("A prompt's key, or key@version."),
  skill: name.optional(),
  tool: name.optional().describe("Those that called this tool."),
  scorer: z.string().max(600).optional().describe("Those scored by this version of a scorer: id@version."),
  metric: name.optional().describe("Those that have a score of this metric. Each then has its `value`."),
  value: name.optional().describe("With metric: true or false, a label, or a number."),
  above: bound.optional().describe("With metric: only greater values."),
  below: bound.optional().describe("With metric: only smaller values."),
});
export type MetricFilterQuery = z.output<typeof metricFilterQuery>;

export const listedValue = metricValue.optional().describe("Of the metric that the query names.");

const shownScore = z.object({
  value: metricValue.nullable().describe("Null where the scorer failed."),
  reason: z.string().optional(),
  problem: z.string().optional().describe("A general title for what went wrong."),
  cut: z.literal(true).optional().describe("The judge read only part of the text."),
  error: z.string().optional().describe("Why there is no value."),
  turns: z.array(count).optional().describe("The positions of the turns that the reason points to."),
});
export type ShownScore = z.output<typeof shownScore>;

export const shownScores = z.record(z.string(), shownScore).describe("Every score that it has, by its metric's id.");
export type ShownScores = z.output<typeof shownScores>;
