import { afterAll, beforeAll, expect, test } from "vitest";
import { signedInUser } from "../support/access.ts";
import { expectAccessible, openPage } from "../support/browser.ts";
import { chromium } from "../support/needs.ts";
import { chat } from "../support/records.ts";
import { startModel } from "../support/scripted-model.ts";
import { startServer } from "../support/server.ts";

let server;
let agent;
beforeAll(async () => {
  [server, agent] = await Promise.all([startServer(), startModel(() => "one two")]);
});
afterAll(() => Promise.all([server.stop(), agent.stop()]));

const wanting = (word) => ({ id: word, name: word, dimensions: [], turns: [{ question: "Count.", contains: word }] });
const addSuite = async (name, cases) => {
  const target = { kind: "openai", baseUrl: agent.baseUrl, model: "m" };
  return `/suites/${(await server.post("/suites", { agent: name, target, cases })).id}`;
};
async function run(suite, caseIds) {
  const { id } = await server.post(`${suite}/runs`, { caseIds });
  await expect.poll(() => server.get(`/runs/${id}`)).toMatchObject({ status: "done" });
  return id;
}

let counting;
let good;
let bad;
let erased;

test("one passing case, run alone, does not make a failed suite pass", async () => {
  counting = await addSuite("counting", [...["one", "two"].map(wanting), { ...wanting("off"), disabled: true }]);
  const lastResults = async () => (await server.get(counting)).lastResults;
  expect(await lastResults()).toEqual({ passed: 0, failed: 0, errors: 0, notRun: 2 });
  good = await run(counting);
  expect(await lastResults()).toEqual({ passed: 2, failed: 0, errors: 0, notRun: 0 });
  agent.script = () => "one";
  bad = await run(counting);
  await run(counting, ["one"]);
  expect(await lastResults()).toEqual({ passed: 1, failed: 1, errors: 0, notRun: 0 });
});

test("a comparison goes from the earlier run to the later, whichever is named first", async () => {
  const forwards = await server.get(`/runs/${bad}/comparison?before=${good}`);
  expect(forwards).toMatchObject({ broken: 1, fixed: 0, before: { id: good }, after: { id: bad } });
  expect(await server.get(`/runs/${good}/comparison?before=${bad}`)).toEqual(forwards);
});

test("a run whose results were all erased is no pass", async () => {
  const suite = await addSuite("erased", []);
  await server.post("/conversations", chat("gone", [["Count.", "one"]], { agent: "erased" }));
  const { id } = await server.post("/cases", { conversationId: "gone" });
  await server.patch(`${suite}/cases/${id}`, { dimensions: [] });
  erased = await run(suite);
  await server.delete("/conversations/gone");
  expect(await server.get(suite)).toMatchObject({ lastRun: { total: 0 }, lastResults: { passed: 0 } });
});

test.skipIf(!chromium)("the pages say so", async () => {
  const page = await openPage(server, await signedInUser(server, "owner"), "/tests");
  await page.getByText("None of 2 suites pass").waitFor();
  await page.getByRole("row", { name: /counting.*1 passed, 1 failed/ }).waitFor();
  await page.getByRole("row", { name: /erased.*No enabled case/ }).waitFor();
  await expectAccessible(page);
  await page.goto(`/tests${counting}`);
  await page.getByText("1 passed, 1 failed").waitFor();
  await page.getByText("1 of 1 passed").waitFor();
  await page.goto(`/tests/runs/${erased}`);
  await page.getByText("This run has no results").waitFor();
  await page.goto(`/tests/runs/${good}?view=compare&before=${bad}`);
  await page.getByRole("row", { name: /two Broken Passed Failed/ }).waitFor();
  await page.getByRole("columnheader", { name: "Earlier: this run" }).waitFor();
});
