import { z } from "zod";
import { filterQuery, name } from "./common.ts";
import { endpoint } from "./endpoint.ts";

export const EXPORT_TYPES = { jsonl: "application/x-ndjson", csv: "text/csv" } as const;
export type ExportFormat = keyof typeof EXPORT_TYPES;

const format = z.enum(["jsonl", "csv"]).default("jsonl");
const shared = { method: "GET", access: "read", rawResponse: Object.values(EXPORT_TYPES) } as const;
const tableQuery = filterQuery.extend({ format });

export const exportConversations = endpoint({
  ...shared,
  path: "/exports/conversations",
  summary: "Stream conversations as JSON Lines that import reads back",
  query: filterQuery.extend({ format: z.literal("jsonl", "conversations come as jsonl only").default("jsonl") }),
  rawResponse: [EXPORT_TYPES.jsonl],
});

export const exportScores = endpoint({
  ...shared,
  path: "/exports/scores",
  summary: "Stream the score stream's rows",
  query: tableQuery,
});

export const exportMetricScores = endpoint({
  ...shared,
  path: "/exports/metric-scores",
  summary: "Stream the scores of every metric, or of one",
  query: tableQuery.extend({ metric: name.optional() }),
});

export const exportAnswerMetrics = endpoint({
  ...shared,
  path: "/exports/answer-metrics",
  summary: "Stream a row for each answer, with its built-in metrics",
  query: tableQuery,
});

export const exportToolCalls = endpoint({
  ...shared,
  path: "/exports/tool-calls",
  summary: "Stream a row for each tool call, without its text",
  query: tableQuery,
});

export const exportConversationScores = endpoint({
  ...shared,
  path: "/exports/conversation-scores",
  summary: "Stream the pipelines' results",
  query: tableQuery,
});

export const exportReviews = endpoint({
  ...shared,
  path: "/exports/reviews",
  summary: "Stream reviews, waiting and decided",
  query: z.strictObject(tableQuery.pick({ format: true, agent: true, environment: true, source: true }).shape),
});

export const exportRegressionSet = endpoint({
  ...shared,
  path: "/exports/regression-set",
  summary: "Stream the regression set's whole entries",
  query: z.strictObject(tableQuery.pick({ format: true, agent: true, source: true }).shape),
});
