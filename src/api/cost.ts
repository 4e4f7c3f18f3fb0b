import { z } from "zod";
import { PURPOSES } from "../core/judging/providers.ts";
import { count, dayRangeView, filterQuery, mean } from "./common.ts";
import { endpoint } from "./endpoint.ts";

/** Part of every estimate before a run. */
export const price = z.object({
  dollars: mean.describe("In US dollars. Null where a model has no price, or there is no provider to name one."),
  unpricedModel: z.string().nullable().describe("The model that has no price."),
});
export type Price = z.output<typeof price>;

const perSuccess = z.object({
  withOutcome: count.describe("The conversations that have an outcome."),
  conversations: count.describe("Those of them whose cost is known. The other figures rest on these."),
  successes: count,
  total: mean.describe("What they cost, failures included."),
  dollars: mean.describe("`total` divided by `successes`."),
});

const judgesCost = z.object({
  dollars: mean.describe("Of the calls that have a price."),
  unpricedCalls: count,
  items: z.array(
    z.object({
      purpose: z.enum(PURPOSES),
      model: z.string().nullable().describe("Null for calls of version 0.1.0, which did not record it."),
      calls: count,
      tokens: count,
      dollars: mean,
    }),
  ),
});
export type JudgesCost = z.output<typeof judgesCost>;

const costReport = z.object({
  range: dayRangeView,
  answers: count,
  priced: count.describe("The answers that have a cost."),
  dollars: mean.describe("Their sum, in US dollars."),
  unpriced: z
    .array(z.object({ model: z.string().nullable().describe("Null where the sender named none."), answers: count }))
    .describe("The 200 commonest models whose tokens have no price."),
  perSuccess,
  perSuccessByAgent: z.array(perSuccess.extend({ agent: z.string() })),
  judges: judgesCost.describe("The project's own model calls. Of the filters, only the range applies."),
});
export type CostReport = z.output<typeof costReport>;

export const getCost = endpoint({
  method: "GET",
  path: "/cost",
  summary: "What answers, successful conversations and judges cost, and the models that have no price",
  access: "dashboards",
  query: filterQuery,
  response: costReport,
});
