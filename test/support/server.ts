import { once } from "node:events";
import { expect, inject, vi } from "vitest";
import { scratchFolder, spawnCli } from "./cli.ts";
import { createDatabase } from "./postgres.ts";

export const ADMIN_KEY = "test-admin-key-0123456789";

/** For `describe.for(STORES)`: each with `skip` set where that store is missing. */
export const STORES = [
  { store: "sqlite", skip: false },
  { store: "postgres", skip: !inject("postgresUrl") },
];

/** A fresh place for a store: `{data, databaseUrl}`. */
export async function storeLocation(store = "sqlite") {
  const databaseUrl = store === "postgres" ? (await createDatabase(inject("postgresUrl"))).url : undefined;
  return { data: scratchFolder(), databaseUrl };
}

/** The variables that point a command at a location's store. */
export const storeVariables = ({ databaseUrl }) => ({
  MARKSHEET_DATABASE_URL: databaseUrl ?? "",
  MARKSHEET_SECRET_KEY: databaseUrl ? "a-secret-key-that-test-processes-share" : "",
});

/**
 * Calls the API below /api/v1. `request` gives `{status, headers, body}`; the others give the body and throw on a
 * refusal. A string or bytes is sent as it is, anything else as JSON.
 */
export function apiClient(url, headers) {
  async function request(method, path, body, moreHeaders = {}) {
    const raw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers: { "content-type": "application/json", ...headers, ...moreHeaders },
      body: raw ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = /^application\/json/.test(response.headers.get("content-type") ?? "");
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }
  const succeed = (method) => async (path, body, moreHeaders) => {
    const response = await request(method, path, body, moreHeaders);
    if (response.status >= 300)
      throw new Error(`${method} ${path}: ${response.status} ${JSON.stringify(response.body)}`);
    return response.body;
  };
  const get = succeed("GET");
  return {
    request,
    get,
    post: succeed("POST"),
    put: succeed("PUT"),
    patch: succeed("PATCH"),
    delete: succeed("DELETE"),
    /** Waits until no background work is pending. */
    settled: () =>
      vi.waitFor(async () => expect((await get("/work")).pending).toBe(0), { timeout: 90_000, interval: 50 }),
  };
}

/** Runs the built `marksheet serve` on a free port, with the admin key. Pass an earlier `location` to restart on it. */
export async function startServer({ store = "sqlite", env = {}, location } = {}) {
  location ??= await storeLocation(store);
  const child = spawnCli(["serve", "--port", "0", "--data", location.data], {
    env: {
      MARKSHEET_ADMIN_KEY: ADMIN_KEY,
      ...storeVariables(location),
      ...env,
    },
  });
  const exited = once(child, "exit");
  let output = "";
  const url = await new Promise((resolve, reject) => {
    const take = (text) => {
      output += text;
      const match = /listening on (\S+)\n/.exec(output);
      if (match) resolve(match[1]);
    };
    child.stdout.setEncoding("utf8").on("data", take);
    child.stderr.setEncoding("utf8").on("data", take);
    child.once("close", () => reject(new Error(`The server did not start:\n${output}`)));
  });
  return {
    url,
    location,
    pid: child.pid,
    /** The variables that point the CLI or the SDK at this server. */
    env: { MARKSHEET_URL: url, MARKSHEET_KEY: ADMIN_KEY },
    ...apiClient(url, { authorization: `Bearer ${ADMIN_KEY}` }),
    output: () => output,
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}
