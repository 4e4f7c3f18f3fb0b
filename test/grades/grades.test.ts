import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { byText, judgedProject } from "../evaluators/support.ts";
import { onStore, runSql } from "../operations/support.ts";
import { daysAgo } from "../scoring/support.ts";
import { keyWith, otherProject } from "../support/access.ts";
import { cli, ROOT } from "../support/cli.ts";
import { chat } from "../support/records.ts";
import { STORES, startServer, storeLocation } from "../support/server.ts";
import { caseIn, cases, gradedProject, gradesFor, passed, truthOf } from "./support.ts";

const PASSES = { output: "pass_fail", target: "conversation" };
/** It passes every fourth case wrongly. */
const lenient = (call) => passed(caseIn(call) % 4 !== 3);

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("grades", () => {
    let server;
    beforeAll(async () => {
      server = await startServer({ store });
    });
    afterAll(() => server.stop());

    async function scored(count, fields = PASSES, script = lenient) {
      const { api, model, evaluator } = await judgedProject(server, fields, script);
      await api.post("/conversations", cases(count));
      await api.settled();
      const path = `/evaluators/${evaluator.id}`;
      return { api, model, evaluator, path, trust: (query = "") => api.get(`${path}/trust?${query}`) };
    }

    async function gradeBatch(api, path, size) {
      for (const { id } of (await api.post(`${path}/grades`, { size })).items) {
        const { answer } = await api.get(`/grades/${id}`);
        await api.put(`/grades/${id}`, { grade: truthOf(Number(/\d+/.exec(answer))) });
      }
    }

    test("count for every later version, once it has judged the graded set", async () => {
      const { api, model, path, trust } = await scored(24);
      await gradeBatch(api, path, 30);
      expect(await trust()).toMatchObject({
        graded: 24,
        agreement: 0.75,
        kappa: 0.5,
        correctedBy: "everything",
        categories: [false, true],
      });
      expect((await trust()).correctedMean.mean).toBeCloseTo(0.5);

      await api.patch(path, { rubric: "Stricter." });
      model.script = (call) => passed(truthOf(caseIn(call)));
      expect(await trust()).toMatchObject({ version: 2, graded: 24, compared: 0, unjudged: 24, agreement: null });
      await api.post(`${path}/trials`, { kind: "measure" });
      await api.settled();
      expect(await trust()).toMatchObject({ compared: 24, unjudged: 0, agreement: 1, verdict: "trusted", scored: 0 });
      expect((await api.get("/conversations/c1")).evaluations[0]).toMatchObject({ version: 1, value: true });
    });

    test("that somebody picked count for agreement, and never correct the rate", async () => {
      const { api, path, trust } = await scored(40);
      const failures = gradesFor(40).filter(({ grade }) => !grade);
      await api.post(`${path}/grades/import`, { grades: failures });
      expect(await trust()).toMatchObject({
        compared: 20,
        correctedMean: null,
        correctedBy: null,
        judgeMean: { mean: 0.75 },
      });

      // A draw takes the picked ones too, or it would find passes alone. They wait for the rest of their batch.
      const { items } = await api.post(`${path}/grades`, { size: 30 });
      expect(items.length).toBeLessThanOrEqual(20);
      expect((await trust()).correctedBy).toBeNull();
      for (const { id } of items) await api.put(`/grades/${id}`, { grade: "pass" });
      const drawn = await trust();
      expect(drawn).toMatchObject({ correctedBy: "random_sample", sampled: 30 });
      expect(drawn.gradesMean.mean).toBeCloseTo(items.length / 30);

      // The sample says nothing about what came after it.
      await api.post(
        "/conversations",
        cases(40, 100).filter((_, at) => at % 4 === 3),
      );
      await api.settled();
      expect(await trust()).toMatchObject({
        scored: 50,
        judgeMean: { mean: 0.75 },
        correctedMean: drawn.correctedMean,
      });
      expect(await api.delete(`${path}/grades/import`)).toEqual({ deleted: 20 });
    });

    test("can be a posted metric, which corrects the rate where it covers all or is said to be random", async () => {
      const { api, path, trust } = await scored(40);
      const outcomes = gradesFor(40).map(({ conversationId, grade }) => ({
        conversationId,
        name: "outcome",
        value: grade,
        reason: "From the desk.",
      }));
      await api.post("/scores", outcomes.slice(0, 20));
      const partial = await trust("against=outcome");
      expect(partial).toMatchObject({ compared: 20, kappa: 0.5, correctedMean: null });
      expect(partial.disagreements[0]).toMatchObject({
        conversationId: "c17",
        answerId: null,
        question: "Question 17?",
        note: "From the desk.",
      });
      expect(await trust("against=outcome&random=true")).toMatchObject({ correctedBy: "random_sample", sampled: 20 });
      await api.post("/scores", outcomes);
      expect(await trust("against=outcome")).toMatchObject({
        correctedBy: "everything",
        correctedMean: { mean: expect.closeTo(0.5) },
      });
      expect((await api.request("GET", `${path}/trust?against=latency`)).status).toBe(400);
    });

    test("of answers are held against a conversation's outcome by its last answer", async () => {
      const { api, evaluator } = await judgedProject(server, {}, byText);
      const turns = (...grades) => grades.map((grade) => ["Well?", `Worth ${grade}.`]);
      await api.post("/conversations", [
        chat("a", turns(1, 5), { scores: { outcome: true } }),
        chat("b", turns(5, 3), { scores: { outcome: false } }),
      ]);
      await api.settled();
      const trust = await api.get(`/evaluators/${evaluator.id}/trust?against=outcome`);
      expect(trust).toMatchObject({
        compared: 2,
        agreement: 1,
        correctedMean: null,
        reading: expect.stringMatching(/from 4 up.*last answer/),
      });
    });

    test("are imported from a table as people save it, and each bad row is named", async () => {
      const labels = { output: "label", choices: ["Refund", "Other"] };
      const { api, path, trust } = await scored(4, labels, () => JSON.stringify({ reason: "So.", label: "Other" }));
      await api.post("/conversations", chat("private", [["Hi", "Hello"]], { source: "personal_chat" }));
      const input =
        "Our labels\n\nAnswer ID;Label;Comment\nc0:1;refund;Asks for money\nc1:1;OTHER;\nc2:1;;\nc3:1;Spam;\nc9:1;Other;\nc0:1;Other;\nprivate:1;Other;\n";
      const env = { MARKSHEET_URL: server.url, MARKSHEET_KEY: api.key };
      for (let time = 0; time < 2; time++) {
        const { code, stdout, stderr } = await cli(["evaluator", "import-grades", "quality", "-"], { input, env });
        expect([code, stdout]).toEqual([2, "Stored 2 grades from the column Label, and refused 4.\n"]);
        expect(stderr).toMatch(
          /stdin:7: grade: must be one of Refund, Other.\nstdin:8: Nothing has.*\nstdin:9: An earlier row.*\nstdin:10: .*personal/,
        );
      }
      expect(await trust()).toMatchObject({
        graded: 2,
        imported: 2,
        disagreements: [{ grade: "Refund", judgeGrade: "Other", note: "Asks for money" }],
      });
      expect(await cli(["evaluator", "trust", "Quality"], { env })).toMatchObject({
        code: 3,
        stdout: expect.stringMatching(/^Not settled/),
      });
      const unclear = await api.request("POST", `${path}/grades/import/table`, "id,score,label\nc0,1,Other\n");
      expect(unclear.body.error.message).toContain("score, label");
      const other = await otherProject(server);
      expect((await other.request("POST", `${path}/grades/import`, { grades: gradesFor(1) })).status).toBe(404);
    });

    test("given blind are not replaced by another person or an import, and end when the conversation goes on", async () => {
      const { api, path, trust } = await scored(1);
      const [{ id }] = (await api.post(`${path}/grades`, {})).items;
      await api.put(`/grades/${id}`, { grade: false, note: "Rude." });
      await api.put(`/grades/${id}`, { grade: true });
      expect(await api.get(`/grades/${id}`)).toMatchObject({ target: "conversation", grade: true, note: "Rude." });
      expect((await (await keyWith(api, ["manage"])).request("PUT", `/grades/${id}`, { grade: false })).status).toBe(
        409,
      );
      const imported = await api.request("POST", `${path}/grades/import`, {
        grades: [{ conversationId: "c0", grade: false }],
      });
      expect(imported.body.error.message).toContain("A reviewer has given it another grade");
      await api.post("/conversations", cases(1));
      expect((await trust()).graded).toBe(1);
      await api.post(
        "/conversations",
        chat("c0", [
          ["Question 0?", "Case 0."],
          ["More?", "No."],
        ]),
      );
      expect((await trust()).graded).toBe(0);
    });

    test("have their notes masked, and go with erasure, as do the verdicts and drafts made from them", {
      tags: "full",
    }, async () => {
      const notes = (number) => ({ note: `Zebra note ${number}.` });
      const { api, path, run, evaluator } = await gradedProject(server, 40, {
        notes,
        draft: () => "Errs on 0%. Zebra draft.",
      });
      await api.patch("/settings", { masking: { patterns: ["ORD-\\d+"] } });
      await api.post(`${path}/grades/import`, { grades: gradesFor(1, 0, () => ({ note: "Zebra ORD-4711." })) });
      const stored = async (table, metric = "metric") =>
        JSON.stringify(await runSql(server.location, `select * from ${table} where "${metric}" = '${evaluator.id}'`));
      expect(await stored("grades")).not.toContain("ORD-4711");
      const trial = await run({ kind: "improve" });
      expect(await stored("trials", "evaluatorId")).toContain("Zebra draft");

      await api.post("/conversations", { ...cases(1)[0], source: "personal_chat" });
      expect((await api.get(`${path}/trust`)).graded).toBe(39);
      for (let number = 0; number < 40; number++) await api.delete(`/conversations/c${number}`);
      expect([await stored("grades"), await stored("trial_verdicts")]).toEqual(["[]", "[]"]);
      expect(await stored("trials", "evaluatorId")).not.toMatch(/Zebra|lenient/);
      expect(await api.get(`/trials/${trial.id}`)).toMatchObject({
        tried: null,
        adoptable: false,
        changes: [],
        error: expect.stringContaining("erased"),
      });
    });

    test("lose their notes with the text, and their values with the scores", { tags: "full" }, async () => {
      const { api, evaluator } = await judgedProject(server, { ...PASSES, samplePercent: 0 }, lenient);
      await api.post(
        "/conversations",
        cases(2).map((record, number) => ({ ...record, startedAt: daysAgo(number === 0 ? 4 : 9) })),
      );
      await api.post(`/evaluators/${evaluator.id}/grades/import`, {
        grades: gradesFor(2, 0, () => ({ note: "Zebra note." })),
      });
      const stored = () => runSql(server.location, `select note from grades where metric = '${evaluator.id}'`);
      expect(await stored()).toEqual([{ note: "Zebra note." }, { note: "Zebra note." }]);
      await api.patch("/settings", { textRetentionDays: 2, scoreRetentionDays: 6 });
      await api.settled();
      expect(await stored()).toEqual([{ note: null }]);
    });

    test("of 0.1.0 all survive the upgrade, and an answer's latest counts", { tags: "full" }, async () => {
      const { data, databaseUrl } = await storeLocation(store);
      await onStore({ data }, ["restore", join(ROOT, "test/fixtures/stores/0.1.0.backup")]);
      await runSql(
        { data },
        `insert into grades select 'gr_later', "projectKey", "evaluatorId", '2', "answerKey", 4, 'x', "drawnAt" + 1, "gradedAt" + 1 from grades where grade = 3;
        insert into grades select 'gr_open', "projectKey", "evaluatorId", '3', "answerKey", null, null, "drawnAt" + 2, null from grades where grade = 3`,
      );
      if (databaseUrl) await onStore({ data }, ["migrate", "--to", databaseUrl]);
      const upgraded = await startServer({ location: { data, databaseUrl }, env: { MARKSHEET_SECRET_KEY: "" } });
      try {
        const [{ id }] = (await upgraded.get("/evaluators")).items;
        expect(await upgraded.get(`/evaluators/${id}/trust`)).toMatchObject({ graded: 1, ungraded: 4 });
        const values = await runSql(
          upgraded.location,
          "select value, outdated from grades where value is not null order by value",
        );
        expect(values).toEqual([
          { value: 50, outdated: 1 },
          { value: 75, outdated: 0 },
        ]);
      } finally {
        await upgraded.stop();
      }
    });
  });
});
