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
    oldestSeconds: z.number().nullable().describe("How long the oldest pending job has been due; null without one."),
  }),
});

export const listFailedWork = endpoint({
  method: "GET",
  path: "/work/failed",
  summary: "List the jobs that have failed, the latest first",
  access: "manage",
  query: pageQuery,
  response: page(z.object({ kind: z.string(), key: z.string(), error: z.string(), failedAt: time })),
});

export const retryWork = endpoint({
  method: "POST",
  path: "/work/retry",
  summary: "Run all failed jobs again",
  access: "manage",
  response: z.object({ retried: count }),
});
