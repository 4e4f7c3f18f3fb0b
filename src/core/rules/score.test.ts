import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { splitTurns } from "../conversation/turns.ts";
import { rulesVersion, scoreTurns } from "./score.ts";
import { SeenText } from "./signals/seen-text.ts";
import { DEFAULT_RULE_SETTINGS } from "./types.ts";

const user = (content = "Hello") => ({ role: "user", content });
const says = (content, more = {}) => ({ role: "assistant", content, ...more });
const call = (name, args = {}, result = "ok", id = "call_1") => [
  says("", { toolCalls: [{ id, name, arguments: args }] }),
  ...(result === null ? [] : [{ role: "tool", toolCallId: id, content: result }]),
];

function scoreAll(messages, settings = {}, context = {}) {
  const { opening, turns } = splitTurns(messages.flat());
  const all = { ...DEFAULT_RULE_SETTINGS, ...settings };
  return scoreTurns(turns, { source: "team_chat", agent: "a", opening, ...context }, () => all);
}
const score = async (messages, settings = {}, context = {}) =>
  (await scoreAll([user(), ...messages], settings, context)).at(-1);

test("the rules score is the mean of the rules that apply", async () => {
  const {
    score: mean,
    rules,
    findings,
  } = await score([
    call("a"),
    call("b", {}, "Error: no such order"),
    call("c", {}, null),
    says("Sorry.", { rating: "not_helpful" }),
  ]);
  expect(rules).toEqual({
    toolSuccess: 50,
    evidence: null,
    queryValidity: null,
    answerFormat: 100,
    completion: 100,
    feedback: 0,
  });
  expect(mean).toBe(62.5);
  expect(findings.toolSuccess).toBe(
    "1 of 2 tool calls failed: b (Error: no such order). Left out: 1 call with no result.",
  );
});

test("an answer that was not captured is not scored as empty", async () => {
  expect((await score([says("", { captured: false })])).score).toBeNull();
  expect((await score([says("", { captured: false, status: "failed" })])).score).toBe(0);
  const cited = await score([call("a"), says("", { captured: false })], { answerFormat: "cited" });
  expect(cited.rules).toMatchObject({ toolSuccess: 100, evidence: null, answerFormat: null, completion: null });
});

test("changed settings are another scorer", () => {
  expect(rulesVersion({ ...DEFAULT_RULE_SETTINGS })).toBe("1");
  const version = (answerFormat) => rulesVersion({ ...DEFAULT_RULE_SETTINGS, answerFormat });
  expect(version("cited")).toMatch(/^1-[\da-f]{8}$/);
  expect(version("cited")).not.toBe(version("structured"));
  expect(version({ type: "object", required: ["a"] })).toBe(version({ required: ["a"], type: "object" }));
});

describe("completion and handoffs", () => {
  test.each([
    ["transfer_to_billing", {}, "agent"],
    ["transferToBilling", {}, "agent"],
    ["transfer_back_to_supervisor", {}, "agent"],
    ["transfer_to_human_resources_agent", {}, "agent"],
    ["transfer_to_personal_shopper", {}, "agent"],
    ["escalate_to_billing_agent", {}, "agent"],
    ["transfer_to_agent", '{"agent_name":"human"}', "person"],
    ["transfer_to_human_agents", {}, "person"],
    ["mcp__desk__escalate_to_human", {}, "person"],
    ["handoff_to_live_agent", {}, "person"],
    ["request_human", {}, "person"],
    ["escalate", {}, "person"],
    ["transfer_to_savings", { amount: 5 }, null],
    ["transfer_money", {}, null],
    ["escalate_privileges", {}, null],
  ])("%s hands to %s %s", async (name, args, to) => {
    const { handoff, rules } = await score([call(name, args)]);
    expect(handoff).toBe(to);
    expect(rules).toMatchObject({ completion: { agent: 100, person: 50 }[to] ?? 0, answerFormat: to ? null : 0 });
  });

  test.each([
    ["a failure comes first", [call("transfer_to_billing"), says("", { status: "failed" })], 0, "agent"],
    ["stopped", [says("Half an", { status: "stopped" })], 0, null],
    ["needs a person", [says("", { status: "needs_human" })], 50, null],
    ["a farewell", [call("transfer_to_human"), says("Please hold.")], 50, "person"],
    ["a failed transfer", [call("transfer_to_human", {}, "Error: closed"), says("Nobody is in.")], 100, null],
    ["handoffTo", [says("", { handoffTo: "billing" })], 100, "agent"],
    ["the next agent answers", [call("transfer_to_billing"), says("Refunded.", { agent: "billing" })], 100, null],
    ["the next agent gives up", [call("transfer_to_billing"), call("transfer_to_human")], 50, "person"],
  ])("%s", async (_, messages, completion, handoff) => {
    expect(await score(messages)).toMatchObject({ rules: { completion }, handoff });
  });

  test("settings name further tools", async () => {
    const settings = { handoffTools: [{ tool: "page_*", to: "person" }] };
    expect((await score([call("page_oncall")], settings)).handoff).toBe("person");
  });
});

describe("answerFormat", () => {
  const schema = { type: "object", required: ["total"], properties: { total: { type: "number" } } };
  test.each([
    ["text", "Use a < b, or see [this].", 100],
    ["text", " \n", 0],
    ["text", "<think>hm</think>Yes.", 0],
    ["text", "hm</think>Yes.", 0],
    ["text", '<tool_call>{"name":"a"}</tool_call>', 0],
    ["text", '<function_calls>\n<invoke name="a">', 0],
    ["text", '[TOOL_CALLS] [{"name":"a"}]', 0],
    ["text", "<|python_tag|>search()", 0],
    ["text", "<｜tool▁calls▁begin｜>", 0],
    ["text", "```tool_code\nsearch()\n```", 0],
    ["text", '{"name":"search","parameters":{"q":"a"}}', 0],
    ["text", "It writes `<think>` first:\n```xml\n<tool_call>a</tool_call>\n```\nSee?", 100],
    ["text", "```\ncode\n```\n<think>hm</think>", 0],
    ["cited", "It rose [1].", 100],
    ["cited", "See https://a.test/b.", 100],
    ["cited", "Take `items[1]` in [2024].", 0],
    ["structured", '```json\n{"summary":"Disk full","limitations":[]}\n```', 100],
    ["structured", '{"evidence":[]}', 0],
    ["structured", '{"summary":"a","evidence":3}', 0],
    ["structured", 'Here: {"summary":"a"}', 0],
    [schema, '{"total":3}', 100],
    [schema, '{"total":"3"}', 0],
    [{ type: "nonsense" }, "{}", null],
  ])("%j: %j gives %s", async (answerFormat, answer, expected) => {
    expect((await score([says(answer)], { answerFormat })).rules.answerFormat).toBe(expected);
  });

  test("leaves out RCAs and generated queries", async () => {
    expect((await score([says("")], {}, { source: "incident_rca" })).rules.answerFormat).toBeNull();
    expect((await score([says("up", { kind: "query" })])).rules.answerFormat).toBeNull();
  });
});

describe("evidence", () => {
  const calls = [
    call("search", '{"query":"refund policy"}', '{"note":"Refunds take five days. See https:\\/\\/a.test\\/refunds"}'),
    call("lookup", {}, "The order left the depot on Monday", "call_2"),
    call("broken", { query: "stock level" }, "Error: the warehouse is offline", "call_3"),
  ];
  const documents = [
    { id: "doc-a", url: "https://a.test/a", content: "Returns are free of charge." },
    { id: "doc-b", content: "Gift cards never expire." },
  ];
  const evidenceOf = async (answer, more, answerFormat) =>
    (await score([...calls, says(answer, more)], { answerFormat })).rules.evidence;

  test.each([
    [[], 0],
    [[{ toolCallId: "call_1" }], 75],
    [[{ toolCallId: "call_1" }, { toolCallId: "call_1" }, { query: "Refund  policy" }], 75],
    [[{ documentId: "doc-a" }, { url: "https://a.test/a/" }], 75],
    [[{ toolCallId: "call_2" }, { documentId: "doc-b" }], 100],
    [[{ url: "https://a.test/refunds" }, { quote: "left the depot" }], 100],
    [[{ toolCallId: "call_3" }, { query: "stock level" }, { quote: "the warehouse is offline" }], 50],
    [[{ toolCallId: "call_9" }, { url: "https://a.test/ref" }, { quote: "the" }, {}], 50],
    [[{ toolCallId: "call_1", quote: "Refunds take one hour" }], 50],
  ])("citations %j give %s", async (citations, expected) => {
    expect(await evidenceOf("Five days.", { citations, documents }, "text")).toBe(expected);
  });

  test.each([
    ["Free.", 0],
    ["Free [7].", 50],
    ["Free [1], really [1].", 75],
    ["Free [1, 2].", 100],
    ['"Returns are free of charge" [1].', 75],
    ['"Returns cost ten dollars" [1].', 50],
    ["Free [1](https://made.up/a).", 50],
    ["Free [1].\n\n[1]: https://made.up/a", 50],
    ["See [this](https://a.test/refunds) and https://a.test/a.", 100],
  ])("cited %j gives %s", async (answer, expected) => {
    expect(await evidenceOf(answer, { documents }, "cited")).toBe(expected);
  });

  test("a mark needs something that is numbered", async () => {
    expect(await evidenceOf("Five days [1][2].", {}, "cited")).toBe(50);
    for (const result of ['{"results":[{"title":"a"},{"title":"b"}]}', "[1] Refunds\n[2] Returns"]) {
      const { rules } = await score([call("search", {}, result), says("Yes [2][3].")], { answerFormat: "cited" });
      expect(rules.evidence).toBe(75);
    }
  });

  test.each([
    [[], 0],
    [["The logs say so"], 50],
    [["As call_2 shows"], 75],
    [[{ source: "call_1", claim: "Five days" }, "The order left the depot"], 100],
    [[{ tool_call_id: "call_3" }], 50],
  ])("structured %j gives %s", async (evidence, expected) => {
    expect(await evidenceOf(JSON.stringify({ summary: "a", evidence }), {}, "structured")).toBe(expected);
  });

  test("survives a result that is one long run of punctuation", async () => {
    const answer = says("Yes.", { citations: [{ toolCallId: "call_1" }] });
    expect((await score([call("a", {}, "“".repeat(10_000_000)), answer])).rules.evidence).toBe(75);
  });

  test("survives arguments that nest without end", async () => {
    const deep = call("a", `${"[".repeat(100_000)}${"]".repeat(100_000)}`);
    const { rules, signals } = await score([deep, deep, deep, says("Yes.", { citations: [{ toolCallId: "call_1" }] })]);
    expect(rules.evidence).toBe(75);
    expect(signals).toEqual([{ kind: "tool_loop", tool: "a", count: 3 }]);
  });

  test("needs a tool call and a shape that cites", async () => {
    expect(await evidenceOf("Free [1].", {}, "text")).toBeNull();
    expect((await score([says("Free [1].")], { answerFormat: "cited" })).rules.evidence).toBeNull();
  });
});

describe("queryValidity", () => {
  test.each([
    ["run_sql", { query: "SELECT 1" }, 100],
    ["run_sql", '{"query":"SELEC * FORM t"}', 0],
    ["run_sql", "SELECT * FROM", 0],
    ["anything", '{"sqlQuery":"SELECT `a` FROM t","sql_dialect":"mysql"}', 100],
    ["anything", { sql: ["SELECT 1", "SELECT a, FROM t"] }, 50],
    ["anything", { promql: "rate(up)" }, 0],
    ["query_prometheus", { expr: "sum(rate(up[5m]))" }, 100],
    ["query_prometheus", { query: "1. / a @ 5 + b @ 10 offset 5m" }, 100],
    ["query_prometheus", { query: 'a{b=~"\\d"}' }, 0],
    ["query_prometheus", { query: '{a=~"b{0,900}"}' }, 0],
    ["query_prometheus", { query: '{a=~"b{900}"}' }, 100],
    ["query_metrics", { query: "rate(up[5m]" }, 0],
    ["query_database", { query: "SELECT * FROM t WHERE" }, 0],
    ["query_database", { query: "select the best plan from our range" }, null],
    ["search", { query: "SELECT statement help" }, null],
    ["search_sql_docs", { query: "window functions" }, null],
    ["text_to_sql", { query: "how many users?" }, null],
    ["run_query", { query: 'query { user(id: "1") { name } }' }, null],
    ["run_query", { query: "status:500 AND took:[1 TO 5]" }, null],
    ["run_query", { query: 'sum(rate({app="a"} |= "error" [5m]))' }, null],
  ])("%s %j gives %s", async (name, args, expected) => {
    expect((await score([call(name, args), says("Done.")])).rules.queryValidity).toBe(expected);
  });

  test("follows the agent's settings", async () => {
    const queryTools = [{ tool: "look*", argument: "body", language: "sql" }];
    const validity = async (sqlDialect) =>
      (await score([call("lookup", { body: "SELECT TOP 3 a FROM t" })], { queryTools, sqlDialect })).rules
        .queryValidity;
    expect([await validity("tsql"), await validity("postgresql"), await validity(null)]).toEqual([100, 0, 100]);
  });

  test.each([
    ["mysql", { sql: `SELECT ${"(".repeat(5000)}1${")".repeat(5000)}` }],
    ["mysql", { sql: `SELECT ${"NOT ".repeat(5000)}1` }],
    ["mysql", { sql: `SELECT 1${" DIV 1".repeat(16_000)}` }],
    ["postgresql", { sql: `SELECT 1${"+1".repeat(45_000)}` }],
    [null, { sql: `SELECT '${"a".repeat(100_000)}'` }],
    [null, { promql: `a${"+a".repeat(45_000)}` }],
  ])("leaves out a query past the limits, and goes on (%#)", async (sqlDialect, args) => {
    const next = { sql: `SELECT ${JSON.stringify(args).length}` };
    const { rules, findings } = await score([call("a", args), call("a", next)], { sqlDialect });
    expect(rules.queryValidity).toBe(100);
    expect(findings.queryValidity).toMatch(/^1 of 1 query parsed. Left out: 1 query/);
  });
});

describe("signals", () => {
  const values = ({ signals }) => signals.filter(({ kind }) => kind === "unsupported_value").map(({ value }) => value);

  test("finds identifiers, addresses and links that nothing supports", async () => {
    const answer = "Order #W123456, ORD-1234, ticket 48213, AB1234, a.b@c.test and https://c.test/x1234567.";
    expect(values(await score([call("find", { id: "W123456" }, "AB12345"), says(answer)])).sort()).toEqual(
      ["48213", "AB1234", "ORD-1234", "W123456", "a.b@c.test", "https://c.test/x1234567"].sort(),
    );
  });

  test("an answer may cite its own call by id", async () => {
    const made = { role: "assistant", content: "", toolCalls: [{ id: "call_48213", name: "find" }] };
    const result = { role: "tool", toolCallId: "call_48213", content: "fine" };
    expect(values(await score([made, result, says("See call_48213, not call_59324.")]))).toEqual(["call_59324"]);
  });

  test("leaves amounts, dates and terms alone", async () => {
    const answer = `$1234567.50 or 15000 points on 2024-05-15T10:30:00Z, a 24-hour 256GB 1080p 5000mAh unit, 10-15 days,
      base64, SHA-256, ISO-8601, gpt-4o, 1920x1080, 3.14159265, 11:30AM. Ids look like AB12345.`;
    expect(values(await score([says(answer)]))).toEqual([]);
  });

  test("support comes from all that the agent was given, and not from itself", async () => {
    const more = { prompt: { variables: { a: "VAR111" } }, documents: [{ content: "DOC111" }] };
    const messages = [
      { role: "system", content: "SYS111" },
      user("usr111"),
      call("a", {}, '"a\\nRES111 https:\\/\\/c.test\\/a"'),
      says("OWN111"),
      user(),
      says("SYS111 USR111 RES111 VAR111 DOC111 FAC111 https://c.test/a/ OWN111 LAT111", more),
      user("LAT111"),
      says("Thanks.", { author: "human" }),
    ];
    const facts = { id: "FAC111" };
    const whole = await scoreAll(messages, {}, { facts });
    expect(values(whole[1])).toEqual(["OWN111", "LAT111"]);

    const { opening, turns } = splitTurns(messages.flat());
    const context = { source: "team_chat", agent: "a", opening, facts, earlier: turns.slice(0, 1) };
    expect(await scoreTurns(turns.slice(1), context, () => DEFAULT_RULE_SETTINGS)).toEqual(whole.slice(1));
  });

  test("says nothing where a result was not captured", async () => {
    const result = { role: "tool", toolCallId: "call_1", content: "", captured: false };
    expect(values(await score([call("a", {}, null), result, says("AB1234")]))).toEqual([]);
  });

  test("the index of a long conversation agrees with scanning", () => {
    const text = (unit, minLength) =>
      fc.string({ unit: fc.constantFrom(...unit), minLength, maxLength: 6 + 24 * !minLength });
    const property = fc.property(text("aB12-_ ", 0), text("aB12-", 2), (seen, middle) => {
      const [fresh, worn] = [new SeenText(), new SeenText()];
      for (const each of [fresh, worn]) each.add(seen);
      for (let round = 0; round < 101; round++) worn.holds("zz9");
      const value = middle.replace(/^-+|-+$/g, "1");
      return fresh.holds(value) === worn.holds(value);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test("a repeated reply is found up to 20 turns back", async () => {
    const last = async (between) => {
      const others = Array.from({ length: between }, (_, index) => `Reply number ${index}`);
      const answers = ["I cannot help with that.", ...others, "i cannot  help with that"];
      return (await scoreAll(answers.map((answer) => [user(), says(answer)]))).at(-1).signals;
    };
    expect(await last(19)).toEqual([{ kind: "repeated_reply", turnsAgo: 20 }]);
    expect(await last(20)).toEqual([]);
  });

  test("a loop is the same call three times", async () => {
    const twice = [call("get", { a: 1, b: 2 }), call("get", '{"b": 2, "a": 1}'), call("get", { a: 2 })];
    expect((await score(twice)).signals).toEqual([]);
    expect((await score([...twice, twice[0]])).signals).toEqual([{ kind: "tool_loop", tool: "get", count: 3 }]);
  });
});
