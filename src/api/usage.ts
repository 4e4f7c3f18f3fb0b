import { z } from "zod";
import { PURPOSES } from "../core/judging/providers.ts";
import { count, dayRangeView, eachOf, rangeQuery } from "./common.ts";
import { endpoint } from "./endpoint.ts";

const budgetView = z.object({
  day: z.string(),
  dailyTokenBudget: count,
  usedTokens: count,
  status: z.enum(["none", "open", "sampling_stopped", "used_up"]).describe("Sampling stops at 80% of the budget."),
  pausedProviders: z.array(z.object({ id: z.string(), name: z.string() })),
});
export type BudgetView = z.output<typeof budgetView>;

const spent = z.object({ tokens: count, inputTokens: count, outputTokens: count, calls: count });
const usage = spent.extend({ purposes: eachOf(PURPOSES, spent) });
export type Spent = z.output<typeof spent>;
export type Usage = z.output<typeof usage>;

const suggestion = z.object({
  day: z.string().describe("The last day, of the past seven, that was judged only in part."),
  neededTokens: count.describe("What its whole sample would have used."),
  share: z.number().describe("The share of that sample that fits the present budget, with a tenth to spare."),
  evaluators: z
    .array(z.object({ id: z.string(), name: z.string(), samplePercent: z.number(), suggestedPercent: z.number() }))
    .describe("Those that are switched on and have not been changed since."),
});

const usageView = z.object({
  range: dayRangeView,
  today: budgetView,
  total: usage,
  days: z.array(
    usage.extend({
      day: z.string(),
      partial: z.boolean().describe("The budget left part of the day's sample unjudged."),
      skipped: count.describe("Calls that the budget had no room for."),
    }),
  ),
  suggestion: suggestion.nullable(),
});
export type UsageView = z.output<typeof usageView>;

export const getBudget = endpoint({
  method: "GET",
  path: "/budget",
  summary: "Get the state of today's token budget, and the providers that are paused",
  access: "dashboards",
  response: budgetView,
});

export const getUsage = endpoint({
  method: "GET",
  path: "/usage",
  summary: "Get the tokens used, by day and purpose",
  access: "dashboards",
  query: rangeQuery,
  response: usageView,
});
