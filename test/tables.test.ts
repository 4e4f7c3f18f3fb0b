import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { strToU8, zipSync } from "fflate";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cli, scratchFolder } from "./support/cli.ts";
import { corpus } from "./support/needs.ts";
import { startServer } from "./support/server.ts";
import { workbook } from "./support/workbook.ts";

let server;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

const GERMAN = "Export\n\nFrage;Antwort;Zeit\nWo?;Hier.;01/02/2026 09:30\nWo?;Hier.;01/02/2026 09:30\n";
const FLAGS = ["--map", "question=Frage", "--map", "answer=Antwort,time=Zeit", "--date-order", "dmy"];
const answersOf = async (agent) => (await server.get(`/answers?agent=${agent}`)).items;

test("score says which flag helps, and then scores the table", async () => {
  const unmapped = await cli(["score", "-"], { input: GERMAN });
  expect(unmapped).toMatchObject({ code: 2, stderr: expect.stringMatching(/stdin:3: .*"Frage".*--map question=/) });
  const { code, stdout } = await cli(["score", "-", "--json", ...FLAGS], { input: GERMAN });
  expect([code, JSON.parse(stdout).answers]).toEqual([0, 2]);
});

test("every command and route that reads a table refuses another encoding, and reads it once it is named", {
  tags: "full",
}, async () => {
  const folder = scratchFolder();
  const input = Buffer.from("id,question,answer\nq-gbk,\xbc\xb8\xb5\xe3,\xbe\xc5\xb5\xe3\n", "latin1");
  writeFileSync(join(folder, "a.csv"), input);
  writeFileSync(join(folder, "suite.yaml"), "agent: zh\ncases: []\n");
  for (const args of [
    ["score", "a.csv"],
    ["compare", "a.csv", "a.csv"],
    ["suite", "import", "a.csv", "suite.yaml"],
    ["import", "a.csv", "--agent", "zh", "--model", "named"],
  ]) {
    const run = (...more) => cli([...args, ...more], { cwd: folder, env: server.env });
    expect(await run(), args[0]).toMatchObject({ code: 2, stderr: expect.stringContaining("--encoding") });
    expect((await run("--encoding", "gbk")).code, args[0]).not.toBe(2);
  }
  expect(readFileSync(join(folder, "suite.yaml"), "utf8")).toContain("几点");
  await expect(server.post("/conversations?agent=zh", input)).rejects.toThrow(/--encoding/);
  await server.post("/conversations?agent=zh&encoding=gbk&model=named", input);
  expect(await answersOf("zh")).toMatchObject([{ question: "几点", answer: "九点", model: "named" }]);
});

test("import and the upload read a table alike, and a second time changes nothing", async () => {
  const args = ["import", "-", "--agent", "de", ...FLAGS, "--time-zone", "Europe/Berlin"];
  expect((await cli(args, { input: GERMAN, env: server.env })).code).toBe(0);
  const stored = await answersOf("de");
  expect(stored).toMatchObject([1, 2].map(() => ({ answer: "Hier.", timestamp: "2026-02-01T08:30:00.000Z" })));

  const query = "agent=de&map=question=Frage&map=answer=Antwort,time=Zeit&timeZone=Europe/Berlin";
  const unsure = await server.request("POST", `/conversations?${query}`, GERMAN);
  expect(unsure).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringMatching(/Line 4.*ambiguous/) } },
  });
  expect(await server.post(`/conversations?${query}&dateOrder=dmy`, GERMAN)).toMatchObject({ conversations: 2 });
  expect(await answersOf("de")).toEqual(stored);
});

test("every sheet of conversations in a workbook is read", async () => {
  const header = ["Session", "Question", "Answer", "Time"];
  const file = join(scratchFolder(), "chats.xlsx");
  const sheets = {
    Notes: [["Read me first"]],
    March: [["Chats in March"], [], header, ["w", "Later?", "Yes.", 46095.75], [], ["w", "Bad", "Row.", "soon"]],
    February: [header, ["w", "First?", "No.", 46067.5]],
  };
  writeFileSync(file, workbook(sheets));
  const { stderr } = await cli(["import", file], { env: server.env });
  expect(stderr).toMatch(/chats.xlsx:6: Sheet "March": The column "Time"/);
  expect((await server.get("/conversations/w")).turns).toMatchObject([
    { question: "First?", timestamp: "2026-02-14T12:00:00.000Z" },
    { question: "Later?", timestamp: "2026-03-14T18:00:00.000Z" },
  ]);
});

test("a workbook that inflates past the limit, and a zip that is none, are refused", { tags: "full" }, async () => {
  const huge = await server.request("POST", "/conversations", workbook({ A: [["x"]] }, " ".repeat(65 * 2 ** 20)));
  expect(huge).toMatchObject({ status: 413, body: { error: { message: expect.stringMatching(/64 MiB/) } } });
  const other = await server.request("POST", "/conversations", zipSync({ "a.txt": strToU8("a") }));
  expect(other).toMatchObject({ status: 400, body: { error: { message: expect.stringMatching(/not an xlsx/) } } });
});

describe.skipIf(!corpus)("other tools' files", () => {
  test.concurrent.for([
    ["exports/ragas/sample_annotated_summary.json", 19],
    ["exports/promptfoo/simple-test.output.json", 4],
    ["exports/azure-ai-evaluation/agent_evaluation_data.jsonl", 15, 5],
    ["begin-wow/begin_dev_wow.tsv", 296],
    ["begin-wow/begin_test_wow.tsv", 2455],
  ])("%s has %i answers", async ([file, answers, conversations = answers], { expect }) => {
    const { stdout } = await cli(["score", join(corpus, file), "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({ answers, conversations, rejected: [] });
  });

  test.concurrent.for([
    ["ragas/support_triage.csv", '"text", "labels"'],
    ["promptfoo/self-grading.tests.csv", '"question", "__expected"'],
    ["promptfoo/simple-test.tests.csv", '"body"'],
    ["promptfoo/gpt-3.5-vs-4.output.csv", "[openai:gpt-4] Monty"],
  ])("%s says what it holds", async ([file, found], { expect }) => {
    const { code, stderr } = await cli(["score", join(corpus, "exports", file)]);
    expect([code, stderr.includes(found), stderr.includes("--map")]).toEqual([2, true, true]);
  });
});
