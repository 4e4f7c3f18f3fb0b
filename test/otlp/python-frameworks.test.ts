// @module-tag full
// What Python's agent frameworks sent while they ran against a scripted model, each with the chat as it really went.
import { readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { condensed } from "../../src/formats/otlp/condense.ts";
import { conversationsOf } from "../../src/formats/otlp/conversation.ts";
import { decodeProtobuf } from "../../src/formats/otlp/protobuf.ts";
import { Step } from "../../src/formats/otlp/step.ts";
import { post } from "../support/otlp.ts";
import { startServer } from "../support/server.ts";
import { IDLE, projectOn } from "./support.ts";

const FOLDER = new URL("../fixtures/otlp-python/", import.meta.url);
const parsed = (value) => (typeof value === "string" ? JSON.parse(value) : value);

let server;
beforeAll(async () => {
  server = await startServer({ env: IDLE });
});
afterAll(() => server.stop());

describe.for(readdirSync(FOLDER).filter((name) => name.includes("@")))("%s", (name) => {
  const read = (file) => readFileSync(new URL(`${name}/${file}`, FOLDER));
  const expected = JSON.parse(read("expected.json"));
  const bodies = readdirSync(new URL(name, FOLDER))
    .filter((file) => file.endsWith(".pb"))
    .sort()
    .map(read);

  test.for([
    ["in order", bodies],
    ["reversed and twice", [...bodies, ...bodies].reverse()],
  ])("%s", async ([, order]) => {
    const project = await projectOn(server);
    for (const body of order) {
      expect((await post(server.url, { body, type: "application/x-protobuf" }, project.key)).status).toBe(200);
    }
    await project.idle();
    const { items } = await project.get("/conversations?from=2020-01-01&to=2029-12-01");
    expect(items.map(({ id }) => id)).toEqual([expected.session]);
    const { opening, turns } = await project.get(`/conversations/${expected.session}`);
    if (expected.system) expect(opening[0].content.slice(0, expected.system.length)).toBe(expected.system);
    const got = turns.map((turn) => ({
      ...{ question: turn.question, answer: turn.answer.trim() || null, ...turn.usage },
      ...{ agent: turn.agent, status: turn.status, documents: turn.documents.map(({ id }) => id).sort() },
      tools: turn.toolCalls.map((call) => ({
        name: call.name,
        arguments: parsed(call.arguments),
        failed: call.status === "error",
      })),
    }));
    expect(got).toMatchObject(expected.turns.map(({ streamed: _, ...turn }) => turn));
    expect(turns.map(({ rules }) => rules.completion)).toEqual(expected.turns.map(({ answer }) => (answer ? 100 : 0)));
    for (const { status, result } of turns.flatMap((turn) => turn.toolCalls)) {
      if (status === "ok") expect(parsed(result)).toEqual({ order_id: "A100", city: "Lyon" });
    }
  });

  test("reads the same once its spans are condensed", () => {
    const spans = bodies.flatMap((body) => decodeProtobuf(body, "traces").spans);
    const short = spans.map((span) => JSON.parse(JSON.stringify(condensed(new Step(span)))));
    expect(conversationsOf({ spans: short, logs: [] })).toEqual(conversationsOf({ spans, logs: [] }));
  });
});
