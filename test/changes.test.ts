import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { otherProject } from "./support/access.ts";
import { assistant, toolUse, user } from "./support/records.ts";
import { STORES, startServer } from "./support/server.ts";

const WEEK = "from=2026-03-09&to=2026-03-15";
const [BEFORE, AFTER] = ["2026-03-03T10:00:00Z", "2026-03-10T10:00:00Z"];
let serial = 0;

/** One-turn chats. A good answer scores 100 by the rules, and an empty one 0. */
const chats = (count, startedAt, { bad = 0, answer, tool, ...fields }) =>
  Array.from({ length: count }, (_, index) => ({
    id: `c${serial++}`,
    startedAt,
    ended: true,
    ...fields,
    messages: [
      user("Where is my order?"),
      ...(tool ? toolUse(tool, index < bad ? "Error: not found" : "On its way") : []),
      assistant(index < bad && !tool ? "" : "It is on its way.", answer),
    ],
  }));
const prompt = (version) => ({ prompt: { key: "support", version }, model: "m" });

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("what changed", () => {
    let server;
    beforeAll(async () => {
      server = await startServer({ store });
    });
    afterAll(() => server.stop());

    async function projectWith(records, settings = {}) {
      const project = await otherProject(server);
      await project.patch("/settings", settings);
      await project.post("/conversations", records.flat());
      return project;
    }

    test("holds a new prompt version against its agent, and links to its answers", async () => {
      const project = await projectWith([
        chats(100, BEFORE, { agent: "support", bad: 20, answer: prompt("6") }),
        chats(100, AFTER, { agent: "support", bad: 60, answer: prompt("7") }),
        [BEFORE, AFTER].flatMap((time) => chats(100, time, { agent: "docs" })),
      ]);
      const changes = await project.get(`/changes?${WEEK}`);
      expect(changes).toMatchObject({ verdict: "worse", change: -20, before: { mean: 90, count: 200 } });
      // Welch's interval for 20 and 60 zeros among 200 scores.
      expect([changes.low, changes.high]).toEqual([expect.closeTo(-27.63, 1), expect.closeTo(-12.37, 1)]);
      expect(changes.causes).toMatchObject([
        { by: "prompt", value: "support@7", kind: "scoring", contribution: -20, baseline: 80, new: true },
        { by: "model", value: "m" },
        { by: "agent", value: "support", contribution: -20 },
      ]);
      expect(changes.sentence).toBe(
        "The rules score fell 20.0 points (12.4 to 27.6) against the week before. Most of it is prompt support v7, since March 10, which scores 40.0, down from 80.0.",
      );
      for (const { scoring, traffic } of changes.splits) expect(scoring + traffic).toBeCloseTo(-20, 9);
      expect((await project.get(`${changes.causes[0].link}&limit=200`)).items).toHaveLength(100);

      expect(await project.get(`/changes?${WEEK}&agent=docs`)).toMatchObject({
        verdict: "no_clear_change",
        causes: [],
      });
      expect((await project.get(`/changes?${WEEK}&agent=support`)).causes[0]).toMatchObject({ value: "support@7" });
      expect(await project.get(`/changes?${WEEK}&metric=evaluators`)).toMatchObject({
        verdict: "not_enough_data",
        change: null,
      });
      const released = { day: "2026-03-10", by: "prompt", value: "support@7", initial: false };
      expect((await project.get(`/markers?${WEEK}`)).markers).toEqual([released]);
      expect((await project.get(`/markers?${WEEK}&agent=support`)).markers).toEqual([released]);
      expect((await project.get(`/markers?${WEEK}&agent=docs`)).markers).toEqual([]);
    });

    test("names the tool whose failures rose", async () => {
      const project = await projectWith([
        chats(100, BEFORE, { tool: "lookup_order", bad: 3 }),
        chats(100, AFTER, { tool: "lookup_order", bad: 40 }),
        [BEFORE, AFTER].flatMap((time) => chats(100, time, { tool: "search", bad: 5 })),
      ]);
      const { causes, sentence } = await project.get(`/changes?${WEEK}`);
      expect(causes.map((cause) => cause.value)).toEqual(["lookup_order"]);
      expect(sentence).toContain("Most of it is tool lookup_order, which fails 40% of calls, up from 3%.");
    });

    test("reports a shift of traffic as one, also between values of a metadata key", async () => {
      const [easy, hard] = [{ metadata: { intent: "faq" } }, { metadata: { intent: "refund" } }];
      const project = await projectWith(
        [
          [...chats(160, BEFORE, easy), ...chats(40, BEFORE, { ...hard, bad: 20 })],
          [...chats(80, AFTER, easy), ...chats(120, AFTER, { ...hard, bad: 60 })],
        ],
        { metadataKeys: ["intent"] },
      );
      const { causes, sentence } = await project.get(`/changes?${WEEK}`);
      expect(causes).toMatchObject([
        { by: "intent", value: "refund", kind: "traffic", scoring: 0, traffic: expect.closeTo(-20, 9) },
      ]);
      expect(sentence).toContain("traffic moving to intent refund (60% of it, from 20%), which scores lower.");
      expect((await project.get(`${causes[0].link}&limit=200`)).items).toHaveLength(120);
    });

    test("tells a changed rule setting from a worse agent", async () => {
      const week = (time) => ["support", "docs"].flatMap((agent) => chats(50, time, { agent }));
      const project = await projectWith([week(BEFORE)]);
      await project.put("/agents/docs", { answerFormat: "structured" });
      await project.post("/conversations", week(AFTER));
      const { causes, sentence } = await project.get(`/changes?${WEEK}`);
      expect(causes[0]).toMatchObject({ by: "scorer", kind: "scorer", new: true });
      expect(sentence).toContain("a change to the rule settings");
    });

    test("explains Monitor's overall score", async () => {
      const records = [BEFORE, AFTER].flatMap((time) =>
        ["support", "docs"].flatMap((agent) => chats(12, time, { agent, metadata: { team: agent } })),
      );
      const project = await projectWith(records, { metadataKeys: ["team"] });
      const results = records.map(({ id, agent, startedAt }, index) => {
        const faithfulness = (agent === "docs" && startedAt === AFTER ? 0.3 : 0.9) + (index % 3) / 50;
        const context = index % 2 ? { context: { score: 0.7 } } : {};
        return project.post(`/conversations/${id}/pipeline-results`, { hallucination: { faithfulness }, ...context });
      });
      await Promise.all(results);
      const changes = await project.get(`/changes?${WEEK}&metric=overall`);
      const [now, then] = await Promise.all(
        [WEEK, "from=2026-03-02&to=2026-03-08"].map((range) => project.get(`/monitor?${range}`)),
      );
      expect(changes.verdict).toBe("worse");
      expect(changes.change).toBeCloseTo(now.overall - then.overall, 9);
      expect(changes.causes).toMatchObject([
        { by: "agent", value: "docs", contribution: expect.closeTo(changes.change, 9) },
        { by: "team", value: "docs" },
      ]);
    });
  });
});
