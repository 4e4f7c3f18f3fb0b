import { calls, chat, returns, says, span, user } from "../support/otlp.ts";

export const QUESTION = "Fix the build.";
export const ANSWER = "The build is fixed.";
export const FAILED_STEP = 7;

const resultOf = (step, size) => `${step === FAILED_STEP ? "Error: " : ""}result ${step} `.padEnd(size, "x");
const openAi = {
  user: (content) => ({ role: "user", content }),
  says: (content) => ({ role: "assistant", content }),
  calls: (id) => ({ role: "assistant", tool_calls: [{ id, function: { name: "lookup", arguments: "{}" } }] }),
  returns: (id, content) => ({ role: "tool", tool_call_id: id, content }),
};
const indexed = (prefix, messages) =>
  messages.flatMap(({ role, content, tool_call_id: id, tool_calls: [call] = [] }, index) =>
    Object.entries({
      role,
      content,
      tool_call_id: id,
      "tool_calls.0.tool_call.id": call?.id,
      "tool_calls.0.tool_call.function.name": call?.function.name,
    }).map(([key, value]) => [`${prefix}.${index}.message.${key}`, value]),
  );

/** How libraries repeat the history: each gives the attributes of one step's spans, innermost first. */
export const STYLES = {
  genai: { shape: { user, says, calls, returns }, spans: (history, reply) => [chat(history, reply)] },
  // In indexed attributes, in the request, and in the state that a graph's node takes and gives.
  openinference: {
    shape: openAi,
    spans: (history, reply) => [
      {
        "openinference.span.kind": "LLM",
        "llm.token_count.prompt": 10,
        "input.value": JSON.stringify({ messages: history }),
        ...Object.fromEntries([...indexed("llm.input_messages", history), ...indexed("llm.output_messages", [reply])]),
      },
      {
        "openinference.span.kind": "CHAIN",
        "input.value": JSON.stringify({ messages: history }),
        "output.value": JSON.stringify({ messages: [...history, reply] }),
      },
    ],
  },
};

/** The spans of a run of tool steps in the order in which they end, without the root, whose id is 1. */
export function* longRun(steps, size, style = STYLES.genai) {
  const { shape } = style;
  const history = [shape.user(QUESTION)];
  for (let step = 0; step <= steps; step++) {
    const reply = step === steps ? shape.says(ANSWER) : shape.calls(`c${step}`);
    const [id, own] = [10 + step * 3, style.spans(history, reply)];
    for (const [index, attributes] of own.entries()) {
      yield span(1, id + index, index === own.length - 1 ? 1 : id + index + 1, attributes, { start: id * 10 });
    }
    history.push(reply, shape.returns(`c${step}`, resultOf(step, size)));
  }
}

/** The same run's log records, one for each message of each call's history, as one OTLP request a call. */
export function* logsOfLongRun(steps, size) {
  const history = [openAi.user(QUESTION)];
  for (let step = 0; step <= steps; step++) {
    const reply = step === steps ? openAi.says(ANSWER) : openAi.calls(`c${step}`);
    const call = span(1, 10 + step, 1, chat());
    const record = (eventName, body) => ({
      ...{ traceId: call.traceId, spanId: call.spanId, eventName, timeUnixNano: `${call.start}000000` },
      body: { stringValue: JSON.stringify(body) },
    });
    const logRecords = [
      ...history.map((message) => record(`gen_ai.${message.role}.message`, { ...message, id: message.tool_call_id })),
      record("gen_ai.choice", { message: reply }),
    ];
    yield { call, logs: { resourceLogs: [{ scopeLogs: [{ logRecords }] }] } };
    history.push(reply, openAi.returns(`c${step}`, resultOf(step, size)));
  }
}

export const rootOfRun = () => span(1, 1, 0, { "session.id": "run" }, { start: 0, end: 500_000 });

export function* inBatches(items, size) {
  const batch = [];
  for (const item of items) {
    batch.push(item);
    if (batch.length === size) yield batch.splice(0);
  }
  if (batch.length > 0) yield batch;
}
