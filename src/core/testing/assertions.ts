import type { Message, ToolCall } from "../conversation/types.ts";
import { tryParseJson } from "../json.ts";
import { RULE_KEYS } from "../rules/registry.ts";
import { matchesTool } from "../rules/tool-names.ts";
import type { RuleSettings } from "../rules/types.ts";
import { type CaseTurn, listOf } from "./case-schema.ts";
import { turnOfReply } from "./custom-rules.ts";
import type { AssertionResult } from "./results.ts";
import { reaches } from "./thresholds.ts";

/** What a target gave for one turn. */
export interface AgentReply {
  answer: string;
  tokens: number | null;
  /** Undefined where the target says nothing about tools. */
  toolCalls?: { call: ToolCall; result?: Message }[];
  sessionId?: string | number;
  /** The target's `usagePath`, where the reply has nothing there. */
  missedUsagePath?: string;
}

export interface Asserted {
  results: AssertionResult[];
  /** Why an assertion could be neither met nor breached. It makes the case an error. */
  unknown?: string;
}

/** `passed` is null where the reply does not tell. */
type Finding = [passed: boolean | null, finding: string];

const MAX_QUOTED = 200;
/** Characters times a pattern's instructions: a few seconds at worst. */
const MAX_PATTERN_WORK = 50_000_000;
const NO_TOOL_LIST =
  "the reply reports no tool calls, not even an empty list. Give a list in toolCalls or tool_calls, or at the target's toolCallsPath.";
const FENCED = /^```[a-z]*\n(.*)```$/is;

function quote(text: string): string {
  return `"${text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED).toWellFormed()}…` : text}"`;
}

/** All that a turn asks of its answer without a model. Heavy parsers load only for a turn that needs them. */
export async function assertTurn(
  turn: CaseTurn,
  number: number,
  reply: AgentReply,
  rules: RuleSettings,
): Promise<Asserted> {
  const results: AssertionResult[] = [];
  let unknown: string | undefined;
  const add = (kind: AssertionResult["kind"], [passed, finding]: Finding): void => {
    if (passed === null) unknown ??= `${kind}: ${finding}`;
    else results.push({ kind, turn: number, passed, finding });
  };
  const { answer } = reply;
  const { ignoreCase } = turn;

  const plain = (text: string): string => (ignoreCase ? text.toLowerCase() : text).normalize();
  // JSON escapes quotes, line breaks and sometimes all letters beyond ASCII.
  const searched = [answer, ...textsIn(tryParseJson(answer))].map(plain);
  const text = (part: string, wanted: boolean): Finding => {
    const sought = plain(part);
    const held = searched.some((each) => each.includes(sought));
    return [held === wanted, `The answer ${held ? "contains" : "does not contain"} ${quote(part)}.`];
  };
  for (const part of listOf(turn.contains)) add("contains", text(part, true));
  for (const part of listOf(turn.notContains)) add("notContains", text(part, false));

  for (const source of listOf(turn.regex)) add("regex", await fitsPattern(answer, source, ignoreCase));
  if (turn.jsonSchema) add("jsonSchema", await fitsSchema(answer, turn.jsonSchema));
  for (const tool of listOf(turn.toolsCalled)) add("toolsCalled", toolUse(reply, tool, true));
  for (const tool of listOf(turn.toolsNotCalled)) add("toolsNotCalled", toolUse(reply, tool, false));
  if (turn.minRulesScore !== undefined) {
    add("minRulesScore", await rulesScore(turn.question, reply, turn.minRulesScore, rules));
  }
  return { results, unknown };
}

function textsIn(value: unknown): string[] {
  const texts: string[] = [];
  const open = [value];
  while (open.length > 0) {
    const next = open.pop();
    if (typeof next === "string") texts.push(next);
    else if (typeof next === "object" && next !== null) for (const inner of Object.values(next)) open.push(inner);
  }
  return texts;
}

async function fitsPattern(answer: string, source: string, ignoreCase: boolean | undefined): Promise<Finding> {
  const pattern = (await import("../patterns.ts")).compilePattern(source, { ignoreCase });
  if (pattern.size * answer.length > MAX_PATTERN_WORK) {
    return [null, `the answer is too long to be searched for a pattern as complex as /${source}/.`];
  }
  const matches = pattern.test(answer);
  return [matches, `The answer ${matches ? "matches" : "does not match"} /${source}/.`];
}

async function fitsSchema(answer: string, schema: unknown): Promise<Finding> {
  const value = tryParseJson(FENCED.exec(answer.trim())?.[1] ?? answer);
  if (value === undefined) return [false, "The answer is not JSON."];
  const fault = (await (await import("../json-schema.ts")).compileJsonSchema(schema))(value);
  return fault ? [false, `The answer does not fit the schema: ${fault}.`] : [true, "The answer fits the schema."];
}

function toolUse({ toolCalls }: AgentReply, pattern: string, wanted: boolean): Finding {
  if (!toolCalls) return [null, NO_TOOL_LIST];
  const used = toolCalls.find(({ call }) => matchesTool(pattern, call.name));
  if (used) return [wanted, `The agent called ${used.call.name}.`];
  const others = [...new Set(toolCalls.map(({ call }) => call.name))].slice(0, 10).join(", ");
  return [!wanted, `The agent did not call ${pattern}; it ${others ? `called ${others}` : "called no tool"}.`];
}

async function rulesScore(question: string, reply: AgentReply, least: number, rules: RuleSettings): Promise<Finding> {
  const { scoreTurns } = await import("../rules/score.ts");
  const turn = turnOfReply(question, reply);
  const [scored] = await scoreTurns([turn], { source: "team_chat", agent: "", opening: [] }, () => rules);
  if (scored?.score == null) return [null, "no rule applies to this answer, so it has no score."];
  const faults = RULE_KEYS.filter((key) => (scored.rules[key] ?? 100) < 100).map((key) => scored.findings[key]);
  const lead = `The rules score is ${Number(scored.score.toFixed(2))}, and must reach ${least}.`;
  return [reaches(scored.score, least), [lead, ...faults].join(" ")];
}
