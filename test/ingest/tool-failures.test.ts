import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cli } from "../support/cli.ts";
import { assistant, toolUse, user } from "../support/records.ts";
import { STORES, startServer } from "../support/server.ts";

const run = (id, more) => ({
  id,
  messages: [
    user("Fix it."),
    ...toolUse("run_tests", "1 failed\nExit code: 1"),
    ...toolUse("bash", "Exit code: 127"),
    ...toolUse("apply", "Patch rejected"),
    assistant("Fixed."),
  ],
  ...more,
});
const SETTINGS = {
  ignoredFailures: [{ tool: "run_*", recogniser: "exit_code" }],
  failurePatterns: [{ tool: "*", pattern: "^patch rejected" }],
};

for (const { store, skip } of STORES) {
  describe.skipIf(skip)(`an agent's failure settings on ${store}`, () => {
    let api;
    beforeAll(async () => {
      api = await startServer({ store });
    });
    afterAll(() => api.stop());
    const statuses = async (id) => (await api.get(`/answers/${id}:1`)).toolCalls.map(({ status }) => status).join();

    test("an answer shows its calls as they were scored, until it is scored again", async () => {
      await api.post("/conversations", run("old", { agent: "coder" }));
      await api.put("/agents/coder", SETTINGS);
      await api.post("/conversations", [run("old", { agent: "coder" }), run("new", { agent: "coder" }), run("other")]);
      expect(await statuses("old")).toBe("error,error,ok");
      expect(await statuses("other")).toBe("error,error,ok");
      expect(await statuses("new")).toBe("ok,error,error");
      expect((await api.get("/answers/new:1")).findings.toolSuccess).toMatch(/bash by exit_code .* apply by pattern/);

      await api.put("/agents/coder", { failurePatterns: [] });
      await api.post("/rescore", { agent: "coder" });
      await expect.poll(async () => (await api.get("/overview?agent=coder")).toolErrors).toBe(2);
      expect(await statuses("old")).toBe("ok,error,ok");

      await api.put("/agents/coder", { ignoredFailures: [] });
      await api.post("/rescore", { agent: "coder" });
      await expect.poll(() => statuses("new")).toBe("error,error,ok");
    });

    test("a personal chat keeps the statuses, though its results are gone", async () => {
      await api.put("/agents/private", { ignoredFailures: [{ tool: "*", recogniser: "exit_code" }] });
      await api.post("/conversations", run("p", { agent: "private", source: "personal_chat" }));
      await api.post("/conversations/p/messages", [assistant("And pushed.")]);
      expect(await api.get("/overview?agent=private")).toMatchObject({ toolCalls: 3, toolErrors: 0 });
    });

    test.each([
      [{ failurePatterns: [{ tool: "*", pattern: "(" }] }, /not valid/],
      [{ failurePatterns: [{ tool: "*", pattern: "declined|" }] }, /every result/],
      [{ ignoredFailures: [{ tool: "*", recogniser: "error_flag" }] }, /recogniser/],
    ])("refuses %j", async (settings, message) => {
      const { status, body } = await api.request("PUT", "/agents/bad", settings);
      expect([status, body.error.message]).toEqual([400, expect.stringMatching(message)]);
    });
  });
}

test("score takes the same settings as options", async () => {
  const score = (...options) => cli(["score", "-", "--json", ...options], { input: JSON.stringify(run("a")) });
  const failing = async (...options) =>
    JSON.parse((await score(...options)).stdout).failingTools.map(({ name }) => name);
  expect(await failing()).toEqual(["run_tests", "bash"]);
  expect(await failing("--ignore-failure", "exit-code")).toEqual([]);
  expect(await failing("--ignore-failure", "exit_code=run_*", "--failure-pattern", "rejected")).toEqual([
    "bash",
    "apply",
  ]);
  expect(await score("--ignore-failure", "exit")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("exit_code"),
  });
});
