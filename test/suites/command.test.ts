import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json as readJson, text as readText } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { cli, spawnCli } from "../support/cli.ts";
import { echo, stage, turns } from "./support.ts";

const ODD = 'Say "hi" \\ {{sessionId}} $& $(touch pwned) `touch pwned`\nand more';
const NO_JUDGE = { judge: undefined, defaults: { dimensions: [], performance: {} } };

test("an http target gets any question as it is, and carries its session on", async () => {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await readJson(request);
    requests.push({ body, key: request.headers["x-key"] });
    const tools = [{ name: "get_balance", result: "12" }];
    response.end(JSON.stringify({ out: [{ text: `Re: ${body.input.text}` }], session: 7, used: 42, tools }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { write, run } = await stage();
  write({
    ...NO_JUDGE,
    target: {
      kind: "http",
      url: `http://127.0.0.1:${server.address().port}/chat`,
      headers: { "X-Key": `Key \${AGENT_KEY}` },
      body: { input: { text: "Q: {{question}}" }, session: "{{sessionId}}", before: "{{history}}" },
      ...{ answerPath: "out[0].text", usagePath: "used", sessionIdPath: "$.session", toolCallsPath: "tools" },
    },
    cases: ["first", "second"].map((name) => ({ name, turns: turns(ODD, { question: "b", toolsCalled: "get_*" }) })),
  });
  const { code, byName } = await run(["--json", "--concurrency", "1"], { AGENT_KEY: "k-1" });
  expect(requests[0]).toEqual({ key: "Key k-1", body: { input: { text: `Q: ${ODD}` }, before: [] } });
  expect(requests.map(({ body }) => body.session)).toEqual([undefined, 7, undefined, 7]);
  expect(requests[1].body.before.map(({ content }) => content)).toEqual([ODD, `Re: Q: ${ODD}`]);
  expect(byName.first.turns[0].tokens.value).toBe(42);
  expect(code).toBe(0);
});

test("a command reads the turn from stdin, and one that fails or hangs is an error", async () => {
  const { folder, write, run } = await stage();
  writeFileSync(
    join(folder, "agent.cjs"),
    `const { question } = JSON.parse(require("fs").readFileSync(0, "utf8"));
     if (question === "crash") throw new Error("Out of cheese");
     console.log(question === "plain" ? '{"balance": 12}' : JSON.stringify({ answer: question, tokens: 9 }));`,
  );
  const cases = [ODD, "plain", "crash"].map((question, index) => ({ name: `c${index}`, turns: [{ question }] }));
  write({ ...NO_JUDGE, target: { kind: "command", command: `"${process.execPath}" agent.cjs` }, cases });
  const hanging = {
    kind: "command",
    command: [process.execPath, "-e", "setInterval(() => {}, 99)"],
    timeoutSeconds: 0.2,
  };
  write({ ...NO_JUDGE, target: hanging, cases: [{ name: "hang", turns: turns("a") }] }, "hang.yaml");
  const { code, byName } = await run(["hang.yaml", "--json"]);
  expect(byName.c0.turns[0]).toMatchObject({ answer: ODD, tokens: { value: 9 } });
  expect(byName.c1.turns[0].answer).toBe('{"balance": 12}');
  expect(byName.c2.error).toContain("Out of cheese");
  expect(byName.hang).toMatchObject({ suite: "hang", error: expect.stringContaining("no answer within 0.2 s") });
  expect(existsSync(join(folder, "pwned"))).toBe(false);
  expect(code).toBe(3);
});

test("each assertion passes and fails without a model, on a module that logs and never ends", async () => {
  const { folder, write, run } = await stage();
  writeFileSync(
    join(folder, "agent.mjs"),
    `setInterval(() => console.log("tick"), 1);
     export const ask = async ({ question }) => {
       console.log("asked");
       const toolCalls = [{ name: "get_balance", result: question === "broken" ? "Error: down" : "12" }];
       return { answer: '{"Balance": 12}', toolCalls };
     };`,
  );
  const pairs = {
    contains: ["Balance", "balance"],
    notContains: [["balance", "x"], "12"],
    regex: ["\\d+", "^\\d+"],
    jsonSchema: [{ required: ["Balance"] }, { required: ["total"] }],
    toolsCalled: ["get_balance", "transfer"],
    toolsNotCalled: ["transfer", "get_*"],
  };
  const cases = Object.entries(pairs).flatMap(([kind, values]) =>
    values.map((value, index) => ({
      name: `${kind} ${["passed", "failed"][index]}`,
      turns: [{ question: "q", [kind]: value }],
    })),
  );
  cases.push(
    { name: "ignoreCase passed", turns: [{ question: "q", contains: "BALANCE", regex: "bal", ignoreCase: true }] },
    { name: "rules passed", turns: [{ question: "q", minRulesScore: 100 }] },
    { name: "rules failed", turns: [{ question: "broken", minRulesScore: 100 }] },
  );
  write({ ...NO_JUDGE, target: { kind: "module", path: "agent.mjs", export: "ask" }, cases });
  const { json } = await run(["--json"]);
  expect(json.cases.map(({ name, verdict }) => `${name.split(" ")[0]} ${verdict}`)).toEqual(
    cases.map(({ name }) => name),
  );
});

test("a mistake in any file names its line and exits 2 before any call", { tags: "full" }, async () => {
  const { agent, judge, write, run } = await stage();
  write({ cases: [{ name: "fine", turns: turns("a") }] });
  const target = `target: { kind: openai, baseUrl: "${agent.baseUrl}", model: m }`;
  const cases = "cases:\n  - name: a\n    turns: [{ question: b }]";
  for (const [text, message] of [
    [`agent: a\n${target}\n${cases}`, "bad.yaml:4: cases[0]: has quality dimensions, so the file needs a judge"],
    [`agent: a\n${target}\njudge:\n  model: m\n  apiKeyEnv: UNSET_KEY\n${cases}`, "bad.yaml:5: judge.apiKeyEnv"],
    [`agent: a\ntarget: { kind: module, path: gone.mjs }\n${cases}\n    dimensions: []`, "bad.yaml:2: target.path"],
  ]) {
    write(text, "bad.yaml");
    expect(await run(["bad.yaml"])).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  }
  expect(await run(["--filter", "nothing"])).toMatchObject({ code: 2 });
  expect(await run(["--junit", "suite.yaml/report.xml"])).toMatchObject({ code: 2 });
  expect([...agent.calls, ...judge.calls]).toEqual([]);
});

test("reports keep an agent's text as text, and a failure outranks an error", async () => {
  const nasty = '<script>alert(1)</script> ]]> & "x" \u0000\u001b[2J | ![i](http://127.0.0.1/i) @all';
  const { folder, write, run } = await stage({
    agent: ({ prompt }) => (prompt === "down" ? { status: 500, error: "key sk-agent-secret is fine" } : nasty),
    judge: () => ({ json: { turns: [{ turn: 1, ratings: [{ dimension: "Clarity", reason: nasty, score: 1 }] }] } }),
  }).then((staged) => ({
    ...staged,
    write: (suite) => staged.write({ target: { ...staged.target, apiKey: "sk-agent-secret" }, ...suite }),
  }));
  write({
    defaults: { dimensions: ["Clarity"] },
    cases: [
      { name: "a <b> | c", turns: turns("q") },
      { name: "down", turns: turns("down") },
      { name: "off", disabled: true, turns: turns("q") },
    ],
  });
  const { code, stdout } = await run(["--junit", "out/r.xml", "--markdown", "out/r.md", "--html", "out/r.html"]);
  const [xml, markdown, html] = ["xml", "md", "html"].map((end) => readFileSync(join(folder, `out/r.${end}`), "utf8"));
  for (const text of [stdout, xml, markdown, html]) {
    expect(text).toContain("Clarity minimum 4: got 1 in turn 1.");
    expect(text).toContain("HTTP 500");
    expect(text).not.toMatch(/[^\P{Cc}\n]|sk-agent-secret/u);
  }
  for (const text of [xml, markdown, html]) expect(text).not.toMatch(/<script|<b> |\]\]>/);
  expect(xml).toContain('tests="3" failures="1" errors="1" skipped="1"');
  expect(xml).toMatch(/<failure message="Clarity minimum 4.*<error message="The agent failed in turn 1/s);
  expect(markdown).toContain("| a &lt;b&gt; \\| c | ❌ failed | 1.00 |");
  expect(markdown).not.toMatch(/!\[i\]|http:\/\/|@all/);
  expect(code).toBe(1);
});

test("--repeat marks flaky cases, and --only-failed, --filter and --concurrency choose what runs", async () => {
  let asked = 0;
  const { agent, write, run } = await stage({
    agent: ({ prompt }) => ({ text: prompt === "coin" && asked++ === 1 ? "Clarity=1" : "Fine.", delayMs: 20 }),
  });
  write({ cases: ["coin", "steady", "Steady too"].map((name) => ({ name, turns: turns(name) })) });
  const { code, stdout, byName } = await run(["--json", "--repeat", "4", "--concurrency", "2"]);
  expect(byName.coin).toMatchObject({ verdict: "failed", repeats: 4, passRate: 0.75, flaky: true, score: 4.75 });
  expect(byName.steady).toMatchObject({ verdict: "passed", passRate: 1, flaky: false });
  expect(byName.steady.medianTimeMs).toBeGreaterThanOrEqual(19);
  expect(agent.mostAtOnce).toBeLessThanOrEqual(2);
  expect(code).toBe(1);

  const files = ["a.json", "b.json"].map((name) => write(stdout, name));
  expect(JSON.parse((await cli(["compare", ...files, "--json"])).stdout)).toMatchObject({ pairs: 3, worsened: 0 });

  expect(Object.keys((await run(["--json", "--filter", "STEADY"])).byName)).toEqual(["steady", "Steady too"]);
  expect(Object.keys((await run(["--json", "--only-failed"])).byName)).toEqual(["coin"]);
  expect(await run(["--json", "--only-failed"])).toMatchObject({ code: 0, json: { cases: [] } });
});

test("--update-baseline records what the next run is held to", async () => {
  const { agent, write, run } = await stage();
  const text = (baseline) => `# Mine
agent: a
target: {kind: openai, baseUrl: "${agent.baseUrl}", model: m}
cases:
- name: one   # stays
  dimensions: []
  performance: {tokens: {max: 20}}
  turns:
  - question: 'tokens=200'
    baseline: {tokens: ${baseline}}
`;
  const file = write(text("10, timeMs: 0"));
  expect((await run(["--update-baseline"])).code).toBe(0);
  expect(readFileSync(file, "utf8").replace(/timeMs: [1-9]\d*/, "timeMs: N")).toBe(text("200, timeMs: N"));
  agent.script = () => echo({ prompt: "tokens=241" });
  expect((await run()).stdout).toContain("tokens max 20%: got +20.5% in turn 1. 241 tokens against a baseline of 200.");
});

test("Ctrl-C reports what finished", async () => {
  const { agent, folder, write } = await stage({ agent: ({ prompt }) => (prompt === "hang" ? { hang: true } : "Hi") });
  write({ ...NO_JUDGE, cases: ["quick", "hang", "never"].map((name) => ({ name, turns: turns(name) })) });
  const child = spawnCli(["test", "suite.yaml", "--json", "--concurrency", "1", "--junit", "r.xml"], { cwd: folder });
  await expect.poll(() => agent.calls.length).toBe(2);
  child.kill("SIGINT");
  const [stdout, [code]] = await Promise.all([readText(child.stdout), once(child, "exit")]);
  expect(JSON.parse(stdout)).toMatchObject({ interrupted: true, summary: { skipped: 2 }, cases: [{ name: "quick" }] });
  expect(readFileSync(join(folder, "r.xml"), "utf8")).toContain('skipped="2"');
  expect(code).toBe(3);
});

test("init writes a starter that takes a table and runs, and overwrites nothing", { tags: "full" }, async () => {
  const { agent, judge, folder, write, run } = await stage();
  expect((await cli(["init"], { cwd: folder })).code).toBe(0);
  expect((await cli(["init"], { cwd: folder })).code).toBe(2);
  const input = "Our FAQ\n\nQuestion;Expected Answer\nDo you ship abroad?;Yes, to 12 countries.\n";
  for (const added of [1, 0]) {
    const { stdout } = await cli(["suite", "import", "-", "suite.yaml", "--json"], { cwd: folder, input });
    expect(JSON.parse(stdout)).toEqual({ added, skipped: 1 - added });
  }
  const text = readFileSync(join(folder, "suite.yaml"), "utf8");
  expect(text).toContain("# How to reach your agent.");
  write(text.replace("http://localhost:8000/v1", agent.baseUrl).replace("https://api.openai.com/v1", judge.baseUrl));
  const { code, byName } = await run(["--json"], { OPENAI_API_KEY: "sk-judge" });
  expect(byName["Do you ship abroad?"].turns[0].expected).toBe("Yes, to 12 countries.");
  expect(code).toBe(0);
});

test("the judge of a file is sent its reasoning effort", async () => {
  const { judge, write, run } = await stage();
  write({
    judge: { baseUrl: judge.baseUrl, model: "m", reasoningEffort: "low" },
    cases: [{ name: "one", turns: turns("Why?") }],
  });
  await run(["--json"]);
  expect(judge.calls[0].body.reasoning_effort).toBe("low");
});
