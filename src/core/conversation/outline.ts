import { statusOfResult } from "./tool-calls.ts";
import type { Message } from "./types.ts";

/**
 * A message without its text, which is all that is stored of a personal chat. It names what it keeps, so that a field
 * added to messages later is left out until someone decides otherwise.
 */
export function outlineOf(message: Message): Message {
  const { role, id, timestamp, author, toolCallId, agent, model, provider, usage, latencyMs } = message;
  const { status, stopReason, stepsMissing, kind, prompt, skill, rating, handoffTo } = message;
  return {
    ...{ role, id, timestamp, author, toolCallId, agent, model, provider, usage, latencyMs },
    ...{ status, stopReason, stepsMissing, kind, skill, rating, handoffTo },
    cost: message.cost,
    sideCalls: message.sideCalls,
    cacheWriteTokens: message.cacheWriteTokens,
    content: "",
    captured: message.captured ?? (message.content.trim() === "" ? undefined : false),
    name: role === "tool" ? message.name : undefined,
    outcome: role === "tool" ? statusOfResult(message) : undefined,
    toolCalls: message.toolCalls?.map((call) => ({ id: call.id, name: call.name })),
    prompt: prompt && { id: prompt.id, key: prompt.key, version: prompt.version },
  };
}
