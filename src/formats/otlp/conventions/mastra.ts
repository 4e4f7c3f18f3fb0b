import { messagesIn, messagesOf, parsed, parsedRecord } from "../payload.ts";
import { type Convention, kindBy } from "./convention.ts";

const kindOf = kindBy({
  agent_run: "agent",
  workflow_run: "agent",
  tool_call: "tool",
  mcp_tool_call: "tool",
  scorer_run: "aside",
});
/** Stands in a model's history for a tool call or result, which only the tool's own span holds. */
const PLACEHOLDER = /^\[tool(?:-result)?: /;

export const mastra: Convention = {
  marks: /^mastra\./,
  labels: { userId: ["mastra.metadata.resourceId"] },
  bags: ["mastra.metadata"],
  kind: ({ attributes }) => kindOf(attributes["mastra.span.type"]),
  prompt: ({ attributes }) =>
    messagesIn(parsed(attributes["gen_ai.input.messages"]))?.filter(
      ({ role, content }) => role === "user" || !PLACEHOLDER.test(content),
    ),
  completion({ attributes, parent }) {
    // A model call's reply is on the step around it.
    const output =
      !attributes["gen_ai.output.messages"] && parsedRecord(parent?.attributes["mastra.model_step.output"]);
    return output ? messagesOf([{ role: "assistant", content: output.text, toolCalls: output.toolCalls }]) : undefined;
  },
  input: ({ attributes }) => attributes["mastra.agent_run.input"] ?? attributes["mastra.workflow_run.input"],
  output: ({ attributes }) => attributes["mastra.agent_run.output"] ?? attributes["mastra.workflow_run.output"],
};
