import type { Message, ToolCall } from "../../core/conversation/types.ts";
import { isRecord } from "../../core/json.ts";
import { asText, type Fields, under, wrongValue } from "../values.ts";
import { readCall, resultMessage } from "./tools.ts";

/** A piece of a message's content. A tool that ran inside the message has both a call and a result. */
export interface Part {
  text?: string;
  /** The text continues the text before it, with no line break between. */
  runsOn?: boolean;
  call?: ToolCall;
  result?: Message;
}

const TEXT = new Set(["text", "input_text", "output_text", "refusal"]);
const UNSPOKEN = /^(thinking|redacted_thinking|reasoning.*|step-start|source.*|data-.*)$/;
const CALL = /^((server_|mcp_)?tool_use|tool[_-]call|function_call)$/;
const RESULT = /^(.*tool[_-]result|tool_call_response|function_call_output)$/;
const MEDIA = /^(?:input_|output_)?(image|audio|video|file|document)(?:_url|_file)?$/;

/** Reads the content blocks of OpenAI, Anthropic, Gemini, Bedrock, LangChain and the AI SDK. */
export function readParts(blocks: unknown[], field: string): Part[] {
  return blocks.map((block, index) => {
    try {
      if (typeof block === "string") return { text: block };
      if (!isRecord(block)) throw wrongValue("", "text or an object", block);
      return typeof block.type === "string" ? typedPart(block, block.type) : keyedPart(block);
    } catch (error) {
      throw under(`${field}[${index}]`, error);
    }
  });
}

function typedPart(block: Fields, type: string): Part {
  if (TEXT.has(type)) {
    const text = block.text ?? block.refusal ?? block.content;
    // Anthropic cuts a sentence into blocks where a citation starts and ends.
    return { text: asText(isRecord(text) ? (text.value ?? text) : text), runsOn: Array.isArray(block.citations) };
  }
  if (UNSPOKEN.test(type)) return {};
  if (CALL.test(type)) return { call: readCall(block) };
  if (RESULT.test(type)) return { result: resultPart(block) };
  if (isRecord(block.toolInvocation)) return invocationPart(block.toolInvocation);
  if (type === "dynamic-tool") return invocationPart(block);
  if (type.startsWith("tool-") && "state" in block) return invocationPart({ ...block, toolName: type.slice(5) });
  const media = MEDIA.exec(type)?.[1];
  if (media) return { text: `[${media}]` };
  return { text: typeof block.text === "string" ? block.text : asText(block) };
}

/** Gemini and Bedrock name a part's kind by its key. */
function keyedPart(block: Fields): Part {
  if (block.thought === true || block.reasoningContent) return {};
  const call = block.functionCall ?? block.function_call ?? block.toolUse;
  if (call) return { call: readCall(call) };
  const result = block.functionResponse ?? block.function_response ?? block.toolResult;
  if (isRecord(result)) return { result: resultPart({ call_id: result.id, ...result }) };
  if (typeof block.text === "string") return { text: block.text };
  if (block.inlineData ?? block.inline_data ?? block.fileData ?? block.file_data ?? block.image)
    return { text: "[file]" };
  return block.thoughtSignature ? {} : { text: asText(block.json ?? block) };
}

function resultPart(block: Fields): Message {
  const value = block.content ?? block.tool_result ?? block.output ?? block.result ?? block.response;
  if (isRecord(value) && typeof value.type === "string") {
    // The AI SDK wraps an output with its type. Anthropic's own tools have a type for errors.
    const wrapped = "value" in value && /^((error-)?(text|json)|content)$/.test(value.type);
    const failed = wrapped ? value.type.startsWith("error-") : value.type.endsWith("_tool_result_error");
    return resultMessage(failed ? { ...block, is_error: true } : block, resultText(wrapped ? value.value : value));
  }
  return resultMessage(block, resultText(value));
}

/** A call that carries its own result, if it has one yet. */
export function invocationPart(raw: Fields): Part {
  const call = readCall(raw);
  const value = raw.result ?? raw.output ?? undefined;
  const error = raw.errorText ?? raw.error;
  const finished = value !== undefined || raw.state === "output-available";
  if (!finished && error === undefined && raw.status === undefined) return { call };
  const result = resultMessage({ ...raw, call_id: call.id, name: call.name, error }, resultText(value));
  return finished || result.outcome ? { call, result } : { call };
}

/** A result as text: the text of its blocks, or the JSON of any other value. */
export function resultText(value: unknown): string {
  if (!Array.isArray(value) || value.length === 0 || !value.every(isContentBlock)) return asText(value);
  return readParts(value, "content")
    .map((part) => part.text)
    .join("\n");
}

/** A tool's own rows may have a `type` or a `text` too, and must stay whole. */
function isContentBlock(value: unknown): boolean {
  if (!isRecord(value)) return false;
  if (typeof value.type !== "string") return Object.keys(value).length === 1 && ("text" in value || "json" in value);
  if (TEXT.has(value.type)) return "text" in value;
  return MEDIA.test(value.type) && Boolean(value.source ?? value.data ?? value.image_url);
}

export function isResultBlock(value: unknown): boolean {
  if (!isRecord(value)) return false;
  return typeof value.type === "string"
    ? RESULT.test(value.type)
    : Boolean(value.functionResponse ?? value.function_response);
}
