import { isRecord, tryParseJson } from "../json.ts";
import { withoutCode } from "./answer-text.ts";

const REASONING = [
  /<\/?(?:\w{1,12}:)?(?:think|thinking|thought|reasoning|reflection|scratchpad|inner_monologue)>/,
  /\[\/?THINK\]|◁\/?think▷/,
];
const TOOL_CALL = [
  // Hermes, Qwen, GLM, Claude, Llama, Granite and Nemotron.
  /<\/?(?:\w{1,12}:)?(?:tool_?calls?|tool_use|tool_code|tool_response|tool_result|function_?calls?|function_results?)[\s>]/,
  /<(?:\w{1,12}:)?invoke name=|<function=|<(?:start|end)_function_call>/,
  // Mistral.
  /\[\/?(?:TOOL_CALLS|TOOL_RESULTS|TOOL_REQUEST)\]/,
  // OpenAI.
  /\bto=functions\.\w|\bmulti_tool_use\.parallel\b/,
];
/** A chat template's special tokens: `<|python_tag|>`, `<|channel|>`, DeepSeek's `<｜tool▁sep｜>`. */
const TEMPLATE = [/<[|｜][\w▁]{2,40}[|｜]>?|<\/?(?:start|end)_of_turn>|\[\/?INST\]/];

const anyOf = (patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "i");
const LEAKS: [string, RegExp][] = [
  ["a reasoning tag", anyOf(REASONING)],
  ["tool-call markup", anyOf(TOOL_CALL)],
  ["a chat template's token", anyOf(TEMPLATE)],
];
/** Every leak holds one of these, and few answers do. */
const HINTS = ["<", "[", "◁", "=", ".parallel"];
/** Gemini and Gemma write their calls as a code block. */
const CALL_BLOCK = /^[ \t]*```tool_(?:code|call)\b/m;

/** Names the model's own markup that an answer shows, unless it is only quoted as code. */
export function leakedMarkup(answer: string): string | undefined {
  if (isBareCall(answer)) return "a tool call written as JSON";
  if (answer.includes("```tool_") && CALL_BLOCK.test(answer)) return "tool-call markup (```tool_code)";
  if (!HINTS.some((hint) => answer.includes(hint))) return undefined;
  const prose = withoutCode(answer);
  for (const [what, pattern] of LEAKS) {
    const found = pattern.exec(prose);
    if (found) return `${what} (${found[0].trim()})`;
  }
  return undefined;
}

function isBareCall(answer: string): boolean {
  if (!/^\s*(?:\[\s*)?\{/.test(answer)) return false;
  const value = tryParseJson(answer);
  const call = Array.isArray(value) ? value[0] : value;
  if (!isRecord(call)) return false;
  if (call.tool_calls || call.function_call || call.type === "tool_use") return true;
  const named = isRecord(call.function) ? call.function : call;
  const keys = Object.keys(named).filter((key) => key !== "id" && key !== "type");
  return /^(?:arguments,name|name,parameters|action,action_input)$/.test(keys.sort().join());
}
