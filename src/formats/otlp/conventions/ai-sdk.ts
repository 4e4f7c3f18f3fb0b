import { capturedText, messagesOf, parsed, promptMessages, usageOf } from "../payload.ts";
import type { Convention } from "./convention.ts";

/** The Vercel AI SDK's own attributes: version 6 and before, and the legacy integration of 7. */
export const aiSdk: Convention = {
  marks: /^ai\./,
  labels: {
    agent: ["ai.telemetry.functionId"],
    model: ["ai.response.model"],
    provider: ["ai.model.provider"],
    toolName: ["ai.toolCall.name"],
    toolCallId: ["ai.toolCall.id"],
  },
  bags: ["ai.telemetry.metadata", "ai.settings.context"],
  kind({ attributes }) {
    const operation = attributes["ai.operationId"];
    if (typeof operation !== "string") return undefined;
    if (operation === "ai.toolCall") return "tool";
    if (/\.do(?:Generate|Stream)$/.test(operation)) return "model";
    return /^ai\.(?:generate|stream)(?:Text|Object)$/.test(operation) ? "agent" : "aside";
  },
  prompt: ({ attributes }) => promptMessages(parsed(attributes["ai.prompt.messages"])),
  completion({ attributes }) {
    const content = capturedText(attributes["ai.response.text"] ?? attributes["ai.response.object"]);
    const toolCalls = parsed(attributes["ai.response.toolCalls"]);
    if (content === undefined && toolCalls === undefined) return undefined;
    return messagesOf([{ role: "assistant", content, toolCalls }]);
  },
  input: ({ attributes }) =>
    attributes["ai.toolCall.args"] ?? attributes["ai.toolCall.input"] ?? attributes["ai.prompt"],
  output: ({ attributes }) =>
    attributes["ai.toolCall.result"] ??
    attributes["ai.toolCall.output"] ??
    attributes["ai.response.text"] ??
    attributes["ai.response.object"],
  responseId: ({ attributes }) => capturedText(attributes["ai.response.id"]),
  finishReason: ({ attributes }) => attributes["ai.response.finishReason"] ?? attributes["ai.finishReason"],
  usage: ({ attributes }) =>
    usageOf(
      attributes["ai.usage.inputTokens"] ?? attributes["ai.usage.promptTokens"],
      attributes["ai.usage.outputTokens"] ?? attributes["ai.usage.completionTokens"],
      attributes["ai.usage.cachedInputTokens"] ?? attributes["ai.usage.inputTokenDetails.cacheReadTokens"],
    ),
};
