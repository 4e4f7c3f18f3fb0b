import { z } from "zod";
import { rangeQuery } from "./common.ts";
import { endpoint } from "./endpoint.ts";

const queryText = z.string().min(1).max(20_000);

const queryResult = z.object({
  columns: z.array(z.string()),
  rows: z.array(z.array(z.union([z.string(), z.number(), z.null()]))),
  truncated: z.boolean().describe("There were more rows than are given."),
});
export type QueryResult = z.output<typeof queryResult>;

export const runQuery = endpoint({
  method: "POST",
  path: "/query",
  summary: "Run one SELECT, in SQLite's dialect, over the scores of a range, by default 30 days",
  access: "read",
  body: rangeQuery.extend({ sql: queryText }).strict(),
  response: queryResult,
});

const column = z.object({ name: z.string(), type: z.enum(["text", "real", "integer"]), description: z.string() });

export const getQueryTables = endpoint({
  method: "GET",
  path: "/query/tables",
  summary: "The tables and columns that a query can name",
  access: "read",
  response: z.object({
    tables: z.array(z.object({ name: z.string(), alias: z.string().nullable(), columns: z.array(column) })),
  }),
});
