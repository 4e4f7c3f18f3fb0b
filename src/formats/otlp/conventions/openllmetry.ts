import { capturedText } from "../payload.ts";
import { type Convention, kindBy } from "./convention.ts";

const kindOf = kindBy({
  agent: "agent",
  workflow: "chain",
  task: "chain",
  tool: "tool",
  handoff: "handoff",
  guardrail: "guardrail",
});
const kindOfRequest = kindBy({ chat: "model", completion: "model", embedding: "aside", rerank: "aside" });

/** Traceloop's wrappers. Its model calls follow the GenAI conventions, indexed or as messages. */
export const openLlmetry: Convention = {
  marks: /^(?:traceloop\.|llm\.request\.type$)/,
  labels: { promptKey: ["traceloop.prompt.key"], promptVersion: ["traceloop.prompt.version"] },
  bags: ["traceloop.association.properties"],
  kind: ({ attributes }) => kindOfRequest(attributes["llm.request.type"]) ?? kindOf(attributes["traceloop.span.kind"]),
  likelyKind: ({ attributes }) => (attributes["traceloop.entity.input"] ? "chain" : undefined),
  finishReason: ({ attributes }) => attributes["llm.response.finish_reason"] ?? attributes["llm.response.stop_reason"],
  agentName: ({ attributes, kind }) =>
    kind === "agent" ? capturedText(attributes["traceloop.entity.name"]) : undefined,
  toolName: ({ attributes }) => capturedText(attributes["traceloop.entity.name"]),
  input: ({ attributes }) => attributes["traceloop.entity.input"],
  output: ({ attributes }) => attributes["traceloop.entity.output"],
};
