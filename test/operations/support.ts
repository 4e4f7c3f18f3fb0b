import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";
import { cli } from "../support/cli.ts";
import { assistant, toolUse, user } from "../support/records.ts";

/** The variables with which `startServer` runs on this location. */
export const variablesOf = ({ databaseUrl }) =>
  databaseUrl
    ? { MARKSHEET_DATABASE_URL: databaseUrl, MARKSHEET_SECRET_KEY: "a-secret-key-that-test-processes-share" }
    : {};

/** Runs a command on a store, with `result` from its JSON. */
export async function onStore(location, args, env = {}) {
  const run = await cli([...args, "--data", location.data, "--json"], { env: { ...variablesOf(location), ...env } });
  return { ...run, result: run.stdout ? JSON.parse(run.stdout) : undefined };
}

/** Reads or changes a store behind Marksheet's back. */
export async function runSql({ data, databaseUrl }, statements) {
  if (databaseUrl) {
    const client = new pg.Client(databaseUrl);
    await client.connect();
    return (await client.query(statements).finally(() => client.end())).rows;
  }
  const database = new DatabaseSync(join(data, "marksheet.db"), { timeout: 5000 });
  const rows = statements.startsWith("select") ? database.prepare(statements).all() : database.exec(statements);
  database.close();
  return rows;
}

export const fileHash = (...path) => hash("sha256", readFileSync(join(...path)));

export function conversation(number, turns = 2) {
  return {
    id: `chat-${number}`,
    agent: `agent-${number % 3}`,
    startedAt: `2026-05-0${1 + (number % 2)}T10:00:00Z`,
    metadata: { intent: number % 4 ? "ask" : "buy" },
    messages: Array.from({ length: turns }, (_, turn) => [
      user(`Question ${turn} of ${number} \u0000 😀`),
      ...((number + turn) % 3 ? [] : toolUse("lookup", turn % 2 ? "Error: down" : "fine")),
      assistant(`Answer ${turn}`, { model: "small", latencyMs: 0.1 * number }),
    ]).flat(),
  };
}

export const OVERVIEW = "/overview?from=2026-04-30&to=2026-05-05";
