import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { answered, NEVER_IDLE, projectOn } from "../otlp/support.ts";
import { expectSoundStore, tablesWith } from "../privacy/support.ts";
import { chat, exportOf, post, says, span, traceId, user } from "../support/otlp.ts";
import { STORES, startServer } from "../support/server.ts";
import { scoresOfAnswers } from "./support.ts";

const keyValues = (attributes) =>
  Object.entries(attributes).map(([key, value]) => ({
    key: key.includes("_ai.") || key === "error.type" ? key : `gen_ai.evaluation.${key}`,
    value: typeof value === "number" ? { doubleValue: value } : { stringValue: value },
  }));
const event = (attributes) => ({ timeUnixNano: `${Date.now()}000000`, attributes: keyValues(attributes) });
const NAME = "gen_ai.evaluation.result";

/** Spans, the first of which has these evaluations as its events. */
function withEvents(spans, ...evaluations) {
  const body = exportOf(spans);
  body.resourceSpans[0].scopeSpans[0].spans[0].events = evaluations.map((each) => ({ name: NAME, ...event(each) }));
  return body;
}
/** Log records, each about a span or about none. */
const logsOf = (...pairs) => ({
  resourceLogs: [
    {
      scopeLogs: [
        {
          logRecords: pairs.map(([about, each]) => ({
            eventName: NAME,
            traceId: about?.traceId,
            spanId: about?.spanId,
            ...event(each),
          })),
        },
      ],
    },
  ],
});
const twoTurns = (trace) => [
  span(trace, 2, 1, answered("One?", "First.")),
  span(
    trace,
    3,
    1,
    chat([user("One?"), says("First."), user("Two?")], says("Second."), { "gen_ai.response.id": `reply-${trace}` }),
  ),
  span(trace, 1, undefined, {}, { start: 1, end: 90 }),
];

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("evaluation events", () => {
    let server;
    beforeAll(async () => {
      server = await startServer({ store, env: NEVER_IDLE });
    });
    afterAll(() => expectSoundStore(server.location).finally(() => server.stop()));

    async function open() {
      const project = await projectOn(server);
      const send = async (body) =>
        (await post(server.url, { body, path: body.resourceLogs ? "/v1/logs" : "/v1/traces" }, project.key)).json();
      return { ...project, sendBody: send };
    }

    test("on a span become scores of its answer, and one that is refused says why", async () => {
      const project = await open();
      const body = withEvents(
        [span(1, 1, undefined, answered("Where?", "Here.", { "marksheet.message.id": "own", "session.id": "s" }))],
        { name: "Relevance", "score.value": 0.5, "score.label": "relevant", explanation: "Quite on topic." },
        { name: "verdict", "score.label": "pass" },
        { name: "outcome", "score.label": "fail" },
        { name: "timed out", "error.type": "timeout" },
        { name: "latency", "score.value": 3 },
      );
      for (const _ of [1, 2]) {
        expect((await project.sendBody(body)).partialSuccess).toEqual({
          rejectedSpans: 0,
          errorMessage: expect.stringContaining('"latency"'),
        });
      }
      expect(await scoresOfAnswers(project)).toEqual([{ Relevance: 0.5, verdict: "pass" }]);
      expect(await project.get("/metrics/outcome")).toMatchObject({ count: 1, mean: 0 });
      expect(await project.dropped()).toEqual({ score_refused: 2 });
      expect(await tablesWith(server.location, "Quite on topic")).toEqual(["score_notes"]);
    });

    test.for(["before", "after"])("as log records %s their trace reach the right turn", async (when) => {
      const project = await open();
      const spans = twoTurns(2);
      const logs = logsOf(
        [spans[0], { name: "tone", "score.value": 1 }],
        [spans[1], { name: "tone", "score.value": 2 }],
        [spans[2], { name: "whole", "score.value": 3 }],
        [undefined, { name: "by reply", "score.value": 4, "gen_ai.response.id": "reply-2" }],
      );
      const byId = () => project.post("/scores", { traceId: traceId(2).toUpperCase(), name: "by trace", value: 5 });
      if (when === "after") await project.send(...spans);
      expect(await project.sendBody(logs)).toEqual({});
      await byId();
      if (when === "before") {
        expect([(await project.get("/scores/waiting")).total, await project.ids()]).toEqual([5, []]);
        for (const each of spans) await project.send(each);
      }
      expect(await scoresOfAnswers(project)).toEqual([
        { tone: 1 },
        { tone: 2, whole: 3, "by reply": 4, "by trace": 5 },
      ]);
      expect([(await project.get("/scores/waiting")).total, await project.dropped()]).toEqual([0, { not_agent: 1 }]);
    });

    test("in a trace file are read with it, or go to what is stored", async () => {
      const project = await open();
      const spans = twoTurns(3);
      const lines = [
        withEvents(spans, { name: "tone", "score.value": 1 }),
        logsOf([spans[1], { name: "tone", "score.value": 2 }]),
      ];
      await project.post("/conversations?import=true", lines.map((line) => JSON.stringify(line)).join("\n"));
      const later = await project.post(
        "/conversations?import=true",
        logsOf([spans[2], { name: "whole", "score.value": 3 }]),
      );
      expect(later).toMatchObject({ rejected: [], scores: { stored: 1 } });
      expect(await scoresOfAnswers(project)).toEqual([{ tone: 1 }, { tone: 2, whole: 3 }]);
    });

    test("that wait for a trace are erased with its user", async () => {
      const project = await open();
      const spans = [span(4, 2, 1, answered("Where?", "Here.", { "user.id": "u4" }))];
      await project.sendBody(withEvents(spans, { name: "tone", "score.value": 1, explanation: "Names the street." }));
      expect(await tablesWith(server.location, "Names the street")).toEqual(["waiting_scores"]);
      await project.delete("/users/u4");
      expect(await tablesWith(server.location, "Names the street")).toEqual([]);
    });
  });
});
