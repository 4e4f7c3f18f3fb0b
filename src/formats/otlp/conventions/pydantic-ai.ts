import { recordsIn, textIn } from "../json.ts";
import { capturedText, parsed } from "../payload.ts";
import type { Attributes, SpanEvent } from "../span.ts";
import type { Convention, Subject } from "./convention.ts";
import { completionOfEvents, promptOfEvents } from "./genai-events.ts";

/** Its first format lists the GenAI message events in one attribute. */
function eventsOf({ attributes }: Subject): SpanEvent[] {
  return recordsIn(parsed(attributes.events)).map((event) => {
    return { name: textIn(event["event.name"]), at: 0, attributes: event as Attributes };
  });
}

/** What Pydantic AI adds to the GenAI conventions. */
export const pydanticAi: Convention = {
  marks:
    /^(?:pydantic_ai\.|(?:all_messages_events|final_result|model_request_parameters|tool_arguments|tool_response)$)/,
  kind: ({ attributes }) => (attributes.agent_name && attributes.model_name ? "agent" : undefined),
  agentName: ({ attributes }) => capturedText(attributes.agent_name),
  prompt: (span) => promptOfEvents(eventsOf(span)),
  completion: (span) => completionOfEvents(eventsOf(span)),
  input: ({ attributes }) => attributes.tool_arguments,
  output: ({ attributes }) => attributes.tool_response ?? attributes.final_result,
};
