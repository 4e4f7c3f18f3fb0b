import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { judgedProject, judgedText } from "../evaluators/support.ts";
import { otherProject } from "../support/access.ts";
import { assistant, chat, toolUse, user } from "../support/records.ts";
import { STORES, startServer } from "../support/server.ts";
import { chats, daysAgo } from "./support.ts";

function verdict(call) {
  const bad = judgedText(call).includes("refund");
  if (call.system.includes('"pass"'))
    return JSON.stringify({ reason: "It reads so.", pass: !call.prompt.includes("refund") });
  if (call.system.includes('"label"')) return JSON.stringify({ reason: "So.", label: bad ? "refund" : "delivery" });
  return JSON.stringify({ reason: "So.", score: bad ? 4 : 5 });
}

const record = (index) => ({
  id: `c${index}`,
  agent: index % 3 ? "ann" : "front",
  channel: index % 2 ? "web" : "mail",
  startedAt: daysAgo([0, 1, 12, 25][index % 4]),
  ended: true,
  messages: [
    user("Where is it?"),
    ...(index % 2 ? toolUse("lookup", index % 4 === 1 ? "Error: down" : "ok") : []),
    assistant(index % 5 ? "On its way." : "About your refund.", {
      agent: "ann",
      model: index % 2 ? "small" : "large",
      prompt: { key: "support", version: index % 3 ? String(index % 3) : undefined },
      latencyMs: 100 * index,
    }),
    ...(index % 4 ? [] : [user("And now?"), assistant("Soon.", { agent: "bob", model: "small", skill: "eta" })]),
  ],
});

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("lists by metric", () => {
    let server;
    let api;
    let passes;
    let intent;
    const ids = async (path) => (await api.get(`${path}&limit=200`)).items.map(({ id }) => id).sort();
    beforeAll(async () => {
      server = await startServer({ store });
      ({ api } = await judgedProject(server, {}, verdict));
      const all = { samplePercent: 100 };
      passes = await api.post("/evaluators", { ...all, name: "Solved", output: "pass_fail", target: "conversation" });
      intent = await api.post("/evaluators", {
        ...all,
        name: "Intent",
        output: "label",
        choices: ["refund", "delivery"],
      });
      await api.post(
        "/conversations",
        Array.from({ length: 12 }, (_, index) => record(index)),
      );
      for (const [id, faithfulness] of [
        ["c0", 0.2],
        ["c1", 0.9],
      ]) {
        await api.post(`/conversations/${id}/pipeline-results`, {
          hallucination: { faithfulness, reason: "Made up." },
        });
      }
      await api.settled();
    });
    afterAll(() => server.stop());

    test("every figure of every metric opens exactly what it counts", { tags: "full" }, async () => {
      let checked = 0;
      for (const { id, target } of (await api.get("/metrics")).items) {
        const list = `/${target}s?metric=${id}`;
        const same = async (query, { count }) => {
          expect(await ids(`${list}&${query}`), `${list}&${query}`).toHaveLength(count);
          checked += 1;
        };
        const whole = await api.get(`/metrics/${id}`);
        await same("days=30", whole);
        if (whole.count === 0) continue;
        for (const day of whole.days.filter(({ count }) => count > 0)) await same(`from=${day.day}&to=${day.day}`, day);
        for (const label of whole.labels) await same(`value=${label.label}`, label);
        for (const by of ["agent", "prompt", "model", "skill", "tool", "channel", "scorer", intent.id]) {
          for (const group of (await api.get(`/metrics/${id}?by=${by}`)).groups)
            await same(`${by === intent.id ? `label[${by}]` : by}=${encodeURIComponent(group.value)}`, group);
        }
      }
      expect(checked).toBeGreaterThan(200);
    });

    test("a list keeps some values of any metric, and shows each row's", async () => {
      const slow = await api.get("/answers?metric=latency&above=900&below=1100.5");
      expect(slow.items.map(({ value }) => value).sort()).toEqual([1000, 1100]);
      const failed = `metric=${passes.id}&value=false`;
      expect(await ids(`/conversations?${failed}`)).toEqual(["c0", "c10", "c5"]);
      expect((await api.get(`/conversations?${failed}&agent=bob`)).items).toMatchObject([{ id: "c0", value: false }]);
      expect(await ids(`/answers?${failed}`)).toEqual(["c0:1", "c0:2", "c10:1", "c5:1"]);
      expect(await ids("/conversations?metric=toolSuccess&below=100")).toEqual(["c1", "c5", "c9"]);
      expect(await ids("/conversations?skill=eta&model=large")).toEqual(["c0", "c4", "c8"]);
      expect((await api.get("/conversations?metric=overall&below=0.5")).items).toMatchObject([
        { value: expect.closeTo(0.2) },
      ]);

      const paged = [];
      for (let cursor = ""; cursor !== null; ) {
        const page = await api.get(`/conversations?metric=turns&limit=5${cursor && `&cursor=${cursor}`}`);
        paged.push(...page.items.map(({ id }) => id));
        cursor = page.nextCursor;
      }
      expect(paged).toEqual((await api.get("/conversations")).items.map(({ id }) => id));
      expect((await api.get("/filters")).labels).toEqual([
        { id: intent.id, name: "Intent", values: ["delivery", "refund"] },
      ]);
    });

    test.for([
      ["metric=nothing", /^metric: there is no metric/],
      ["above=3", /^above: needs a metric/],
      ["metric=latency&value=slow", /^value: must be a number/],
      ["metric=handoffs&value=perhaps", /^value: must be true or false/],
      ["metric=handoffs&below=1", /^below: Handoffs is no number/],
    ])("%s is refused", async ([query, message]) => {
      expect((await api.request("GET", `/answers?${query}`)).body.error.message).toMatch(message);
    });

    test("an answer and a conversation show all their scores, with reasons", async () => {
      expect((await api.get("/answers/c5:1")).scores).toMatchObject({
        toolSuccess: { value: 0, reason: expect.stringContaining("fail") },
        latency: { value: 500 },
        handoffs: { value: false },
        evaluators: { value: 75 },
        [intent.id]: { value: "refund", reason: "So." },
      });
      expect((await api.get("/conversations/c0")).scores).toEqual({
        turns: { value: 2 },
        overall: { value: expect.closeTo(0.2) },
        "pipeline.hallucination": { value: 0.2, reason: "Made up." },
        [passes.id]: { value: false, reason: "It reads so." },
      });
    });

    test("the cause of a change in a metric of conversations links to them", async () => {
      const other = await otherProject(server);
      const long = (index) =>
        chat(
          `long-${index}`,
          Array.from({ length: 4 + (index % 2) }, (_, turn) => [`${turn}?`, `${turn}.`, { model: "chatty" }]),
        );
      await other.post("/conversations", [
        ...[9, 1].flatMap((days) =>
          chats(`d${days}`, 30, () => ({ startedAt: daysAgo(days), fields: { model: "brief" } })),
        ),
        ...Array.from({ length: 20 }, (_, index) => long(index)),
      ]);
      const [cause] = (await other.get("/changes?metric=turns")).causes;
      expect(cause.link).toMatch(/^\/conversations\?.*model=chatty/);
      expect((await other.get(cause.link)).items).toHaveLength(cause.after.count);
    });
  });
});
