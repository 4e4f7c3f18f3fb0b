// One line for each rule and signal. Everything else about it is in its own file.
export { ANSWER_FORMAT } from "./answer-format.ts";
export { COMPLETION } from "./completion.ts";
export { EVIDENCE } from "./evidence.ts";
export { FEEDBACK } from "./feedback.ts";
export { QUERY_VALIDITY } from "./query-validity.ts";
export { REPEATED_REPLY } from "./signals/repeated-reply.ts";
export { TOOL_LOOP } from "./signals/tool-loop.ts";
export { UNSUPPORTED_VALUE } from "./signals/unsupported-value.ts";
export { TOOL_SUCCESS } from "./tool-success.ts";
