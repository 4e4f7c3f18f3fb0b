import { completionMessages, messagesIn, parsed, parsedRecord, promptMessages, usageOf } from "../payload.ts";
import { type Convention, kindBy } from "./convention.ts";

// biome-ignore format: a table reads better in rows.
const kindOf = kindBy({
  agent: "agent", llm: "model", chat_model: "model", tool: "tool", retriever: "retriever", guardrail: "guardrail",
  embedding: "aside", reranker: "aside", evaluator: "aside", parser: "aside", memory: "aside",
});

/** MLflow Tracing. It writes every value as JSON, even a single word. */
export const mlflow: Convention = {
  marks: /^mlflow\./,
  labels: {
    sessionId: ["mlflow.trace.session"],
    userId: ["mlflow.trace.user"],
    model: ["mlflow.llm.model"],
    provider: ["mlflow.llm.provider"],
  },
  kind({ attributes }) {
    const type = attributes["mlflow.spanType"];
    return type ? kindOf(parsed(type)) : undefined;
  },
  likelyKind: ({ attributes }) =>
    (attributes["mlflow.spanType"] ?? attributes["mlflow.spanInputs"]) ? "chain" : undefined,
  prompt: ({ attributes }) =>
    promptMessages(parsed(attributes["mlflow.spanInputs"])) ??
    messagesIn(parsed(attributes["mlflow.chat.messages"]))?.slice(0, -1),
  completion: ({ attributes }) => completionMessages(attributes["mlflow.spanOutputs"]),
  input: ({ attributes }) => attributes["mlflow.spanInputs"],
  output: ({ attributes }) => attributes["mlflow.spanOutputs"],
  usage({ attributes }) {
    const usage = parsedRecord(attributes["mlflow.chat.tokenUsage"]);
    return usage && usageOf(usage.input_tokens, usage.output_tokens, usage.cache_read_input_tokens);
  },
};
