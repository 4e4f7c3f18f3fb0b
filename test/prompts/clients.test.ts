// @module-tag full
import { afterAll, beforeAll, expect, test } from "vitest";
import { Marksheet } from "../../src/sdk/index.ts";
import { startProxy } from "../sdk/support.ts";
import { keyWith } from "../support/access.ts";
import { cli } from "../support/cli.ts";
import { assistant, user } from "../support/records.ts";
import { startServer } from "../support/server.ts";
import { addChats, addPrompt, withJudge } from "./support.ts";

let server;
let model;
beforeAll(async () => {
  server = await startServer();
  ({ model } = await withJudge(server));
});
afterAll(() => Promise.all([server.stop(), model.stop()]));

test("the commands take a prompt from a file to the default, with exit codes for CI", async () => {
  const run = (args, input) => cli(["prompt", ...args.split(" ")], { env: server.env, input });
  const code = async (args, input) => (await run(args, input)).code;
  await addChats(server, "ci", 1, 4);
  expect(await run("push ci -", "Grade 4.\n")).toMatchObject({ code: 2, stderr: expect.stringContaining("--agent") });
  expect([await code("push ci - --agent ci", "Grade 4.\n"), await code("check ci"), await code("promote ci")]).toEqual([
    0, 0, 0,
  ]);
  expect(JSON.parse((await run("push ci - --json", "\ufeffGrade 4.\r\n")).stdout)).toMatchObject({
    version: 1,
    changed: false,
  });

  await run("push ci -", "Grade 2.");
  const worse = await run("check ci");
  expect(worse).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("worse than the default: −50.0 points over 4 pairs"),
  });
  expect(worse.stderr).toContain("16 calls");
  expect(await run("promote ci")).toMatchObject({ code: 1, stdout: expect.stringContaining("--force") });
  expect((await run("pull ci")).stdout).toBe("Grade 4.\n");

  await run("push ci -", "Grade 5.");
  expect([await code("check ci"), await code("promote ci")]).toEqual([0, 0]);
  expect(await code("check ci --prompt-version 2 --method thorough --continue")).toBe(3);
  expect(JSON.parse((await run("promote ci --rollback --json")).stdout)).toMatchObject({
    version: 1,
    kind: "rollback",
  });
});

test("the SDK caches a prompt, and keeps serving it while the server is down or hangs", async () => {
  const path = await addPrompt(server, "cached", "Help {{name}} at {{shop}}.", "Two.");
  let fault;
  const proxy = await startProxy(server.url, (_request, forward) => (fault ?? forward)());
  const errors = [];
  const { key } = await keyWith(server, ["ingest"]);
  const client = (promptCacheMs) =>
    new Marksheet({ url: proxy.url, key, agent: "cached", promptCacheMs, onError: ({ code }) => errors.push(code) });
  const [patient, eager] = [client(), client(0)];

  const [first] = await Promise.all([patient.prompt({ variables: { name: "$& {{shop}}" } }), patient.prompt()]);
  expect(first).toMatchObject({ key: "cached", version: 1, text: "Help $& {{shop}} at {{shop}}." });
  await server.post(`${path}/default`, { force: true });
  expect((await patient.prompt()).version).toBe(1);
  expect(proxy.requests).toHaveLength(1);
  expect((await eager.prompt()).version).toBe(2);
  expect(await eager.prompt({ purpose: "rca" })).toBeNull();

  fault = () => null;
  expect((await eager.prompt()).text).toBe("Two.");
  expect(await client().prompt()).toBeNull();
  fault = () => new Promise(() => {});
  expect((await eager.prompt()).text).toBe("Two.");
  expect([...new Set(errors)]).toEqual(["missing_variable", "not_found", "unreachable"]);
});

test("the SDK stamps what it records, and never with another conversation's variables", async () => {
  const path = await addPrompt(server, "stamped", "Help {{name}}.", "Greet {{name}}.");
  const proxy = await startProxy(server.url);
  const marksheet = new Marksheet({
    url: proxy.url,
    key: server.env.MARKSHEET_KEY,
    agent: "stamped",
    promptCacheMs: 0,
  });
  const fetchFor = (name, conversationId) => marksheet.prompt({ variables: { name }, conversationId });
  const record = async (conversationId, more) => {
    marksheet.recordTurn({ conversationId, question: "Hi", answer: "Hello", ...more });
    await marksheet.flush();
    return JSON.parse(proxy.requests.at(-1).body).messages.at(-1).prompt;
  };
  const stamp = (name) => ({ id: path.split("/")[2], key: "stamped", version: 1, variables: name && { name } });

  const first = await fetchFor("A");
  expect(await record("only")).toEqual(stamp("A"));
  await fetchFor("B", "by-id");
  await fetchFor("C");
  expect(await record("given", { prompt: first })).toEqual(stamp("A"));
  expect(await record("by-text", { system: first.text })).toEqual(stamp("A"));
  expect(await record("by-id")).toEqual(stamp("B"));
  expect(await record("unknown")).toEqual(stamp());
  expect(await record("none", { prompt: null })).toBeUndefined();
  expect(await record("other", { agent: "another" })).toBeUndefined();

  const messages = [user("One"), assistant("1"), user("Two"), assistant("2")];
  marksheet.recordConversation({ id: "whole", messages: messages.slice(0, 2) });
  await server.post(`${path}/default`, { force: true });
  await fetchFor("D");
  marksheet.recordConversation({ id: "whole", messages });
  await marksheet.flush();
  const stored = await Promise.all([1, 2].map((number) => server.get(`/answers/whole:${number}`)));
  expect(stored.map(({ prompt }) => `${prompt.key}@${prompt.version}`)).toEqual(["stamped@1", "stamped@2"]);
});
