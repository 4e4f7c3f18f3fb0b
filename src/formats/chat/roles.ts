import type { Message } from "../../core/conversation/types.ts";
import { isRecord } from "../../core/json.ts";
import { type Fields, plainWord } from "../values.ts";

/** `call` is ShareGPT's speaker for a tool call. */
export type Speaker = Message["role"] | "call";

const WORDS: Record<Speaker, string[]> = {
  system: ["system", "developer"],
  user: ["user", "human", "customer"],
  assistant: ["assistant", "gpt", "chatgpt", "ai", "model", "bot", "chatbot", "agent"],
  tool: ["tool", "function", "observation", "functionresponse", "toolresponse", "toolresult", "ipython"],
  call: ["functioncall", "toolcall"],
};
const SPEAKERS = new Map(
  Object.entries(WORDS).flatMap(([speaker, words]) => words.map((word) => [word, speaker as Speaker] as const)),
);

export function roleWordOf(raw: Fields): unknown {
  return raw.role ?? raw.from ?? raw.speaker ?? raw.sender ?? (isRecord(raw.author) ? raw.author.role : undefined);
}

export function speakerOf(raw: Fields): Speaker | undefined {
  const word = roleWordOf(raw);
  if (typeof word === "string") return SPEAKERS.get(word) ?? SPEAKERS.get(plainWord(word));
  if (word !== undefined || typeof raw.type !== "string") return undefined;
  // LangChain has a type such as `ai` or `AIMessage`. A span's `AGENT` or `TOOL` is no speaker.
  return SPEAKERS.get(/^(\w+)Message(Chunk)?$/.exec(raw.type)?.[1]?.toLowerCase() ?? raw.type);
}

/** The type of a Responses item that is no message: a call, a call's output, or the model's own notes. */
export function itemTypeOf(raw: Fields): string | undefined {
  const { type } = raw;
  if (typeof type !== "string" || roleWordOf(raw) !== undefined) return undefined;
  return /^(\w+_call(_output|_result)?|reasoning|item_reference|compaction|mcp_\w+)$/.test(type) ? type : undefined;
}

/** Takes a message out of LangChain's two serialisations, or out of a log entry that holds it under `message`. */
export function unwrapMessage(raw: Fields): Fields {
  if (raw.role !== undefined) return raw;
  if (isRecord(raw.kwargs) && Array.isArray(raw.id)) return { ...raw.kwargs, type: raw.id.at(-1) };
  if (isRecord(raw.data) && typeof raw.type === "string" && "content" in raw.data)
    return { ...raw.data, type: raw.type };
  if (isRecord(raw.message) && roleWordOf(raw.message) !== undefined) {
    return { timestamp: raw.timestamp, ...raw.message, id: raw.uuid ?? raw.message.id };
  }
  return raw;
}

export function contentOf(raw: Fields): unknown {
  return raw.content ?? raw.value ?? raw.parts ?? raw.text ?? raw.message;
}

export function isMessage(value: unknown): value is Fields {
  if (!isRecord(value) || value.messages !== undefined) return false;
  const raw = unwrapMessage(value);
  if (itemTypeOf(raw)) return true;
  return (
    speakerOf(raw) !== undefined &&
    (contentOf(raw) ?? raw.tool_calls ?? raw.toolCalls ?? raw.function_call) !== undefined
  );
}

/** Looks at the first few only, so that a bad message is named as one and a long list costs no more. */
export function isMessageList(value: unknown): value is unknown[] {
  return Array.isArray(value) && value.slice(0, 5).some(isMessage);
}
