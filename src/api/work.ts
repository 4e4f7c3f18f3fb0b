import { z } from "zod";
import { count, page, pageQuery, time } from "./common.ts";
import { endpoint } from "./endpoint.ts";

export const getWork = endpoint({
  method: "GET",
  path: "/work",
  summary: "Count the project's background jobs",
  access: "dashboards",
  response: z.object({
    pending: count.describe("Due, running or being retried."),
    scheduled: count.describe("Waiting for their time."),
    failed: count.describe("Given up, until they are retried."),
    waitingForBudget: count.describe("Scores that go on once the token budget has room. They count as scheduled."),
    skippedForBudget: count.describe("Samples that the token budget had no room for."),
    oldestSeconds: z.number().nullable().describe("How long the oldest pending job has been due; null without one."),
  }),
});

export const listFailedWork = endpoint({
  method: "GET",
  path: "/work/failed",
  summary: "List the jobs that have failed, the latest first",
  access: "manage",
  query: pageQuery,
  response: page(
    z.object({
      kind: z.string(),
      key: z.string(),
      error: z.string(),
      failedAt: time,
      judge: z.string().nullable().describe("Of a judge's job, as are the next two."),
      conversationId: z.string().nullable(),
      answerId: z.string().nullable().describe("Null where the whole conversation is judged."),
    }),
  ),
});

export const retryWork = endpoint({
  method: "POST",
  path: "/work/retry",
  summary: "Run all failed jobs again",
  access: "manage",
  response: z.object({ retried: count }),
});

const overBudgetStatus = z.enum(["waiting", "skipped"]);
const overBudgetWork = z.object({
  status: overBudgetStatus,
  judge: z.string().describe("The evaluator's name, or Pipelines."),
  occasion: z.enum(["sample", "not_helpful", "past"]),
  conversationId: z.string(),
  answerId: z.string().nullable().describe("Null where the whole conversation is judged."),
  agent: z.string(),
  timestamp: time,
});
export type OverBudgetWork = z.output<typeof overBudgetWork>;

export const listOverBudgetWork = endpoint({
  method: "GET",
  path: "/work/over-budget",
  summary: "List what waits for room in the token budget, or was skipped for lack of it, the newest first",
  access: "read",
  query: pageQuery.extend({ status: overBudgetStatus.default("waiting") }),
  response: page(overBudgetWork),
});

export const retryOverBudgetWork = endpoint({
  method: "POST",
  path: "/work/over-budget/retry",
  summary: "Score all that was skipped for the token budget, as room allows",
  access: "manage",
  response: z.object({ retried: count }),
});
