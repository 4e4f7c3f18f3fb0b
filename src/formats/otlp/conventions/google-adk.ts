import { parsed, replyMessages, requestMessages } from "../payload.ts";
import type { Convention } from "./convention.ts";

/** Google's Agent Development Kit. With content switched off it writes `{}`. */
export const googleAdk: Convention = {
  marks: /^gcp\.vertex\.agent\./,
  labels: { sessionId: ["gcp.vertex.agent.session_id"] },
  kind({ name, attributes }) {
    // Parallel calls get one more span, for all their results together.
    if (attributes["gen_ai.tool.name"] === "(merged tools)") return "aside";
    return name === "call_llm" ? "model" : undefined;
  },
  prompt: ({ attributes }) => requestMessages(parsed(attributes["gcp.vertex.agent.llm_request"])),
  completion: ({ attributes }) => replyMessages(parsed(attributes["gcp.vertex.agent.llm_response"])),
  input: ({ attributes }) => attributes["gcp.vertex.agent.tool_call_args"],
  output({ attributes }) {
    const response = attributes["gcp.vertex.agent.tool_response"];
    return response === "{}" ? undefined : response;
  },
};
