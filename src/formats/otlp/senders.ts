import type { Work } from "./work.ts";

interface Sender {
  id: string;
  /** Matches an attribute's name, or its name and value as `name=value`. */
  marks: RegExp;
  /** How to make it send the text. */
  fix: string;
}

const GENAI_SWITCH = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";
const OVERFLOW = {
  id: "overflow",
  fix: "A span had more attributes than its SDK allows: raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT.",
};
const OTHER = {
  id: "other",
  fix: `Turn on your library's content capture. For OpenTelemetry's own instrumentations, set ${GENAI_SWITCH} to span_only, or in JavaScript and older versions to true, with a log exporter.`,
};

/** Each library has its own switch for leaving the text out. The first that matches is taken. */
const SENDERS: readonly Sender[] = [
  {
    id: "openinference",
    marks: /^openinference\./,
    fix: "OpenInference: unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other OPENINFERENCE_HIDE_ variables.",
  },
  {
    id: "google-adk",
    marks: /^gcp\.vertex\.agent\./,
    fix: `Google ADK: set ${GENAI_SWITCH}=SPAN_ONLY and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental, and do not set ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS to false.`,
  },
  {
    id: "strands",
    marks: /^gen_ai\.(?:system|provider\.name)=strands/,
    fix: "Strands: take gen_ai_unredacted_attributes out of OTEL_SEMCONV_STABILITY_OPT_IN.",
  },
  {
    id: "pydantic-ai",
    marks: /^(?:pydantic_ai\.|model_request_parameters)/,
    fix: "Pydantic AI: leave include_content on in InstrumentationSettings.",
  },
  { id: "mastra", marks: /^mastra\./, fix: "Mastra: take hideInput and hideOutput out of tracingOptions." },
  { id: "ai-sdk", marks: /^ai\./, fix: "AI SDK: leave recordInputs and recordOutputs on in the call's telemetry." },
  {
    id: "openllmetry",
    marks: /^(?:traceloop\.|llm\.request\.type)/,
    fix: "OpenLLMetry: set TRACELOOP_TRACE_CONTENT=true, and leave traceContent on.",
  },
  { id: "langsmith", marks: /^langsmith\./, fix: "LangSmith: unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS." },
  {
    id: "langfuse",
    marks: /^langfuse\./,
    fix: "Langfuse: give each generation its input and output, and do not set LANGFUSE_OBSERVE_DECORATOR_IO_CAPTURE_ENABLED to false.",
  },
  {
    id: "mlflow",
    marks: /^mlflow\./,
    fix: "MLflow: call set_inputs and set_outputs on the spans that you make yourself.",
  },
  {
    id: "anthropic",
    marks: /^anthropic\./,
    fix: "Anthropic's SDK: its own spans hold no text unless ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content is set.",
  },
];

/** The id of the library that made a turn's last model call. */
export function senderOf({ calls, lastPlace }: Work): string {
  const call = calls.at(-1);
  if (call?.spans.some((step) => step.overflowed)) return OVERFLOW.id;
  for (const { attributes } of [...(call?.spans ?? []), ...((call?.place ?? lastPlace)?.wrappers ?? [])]) {
    const names = Object.entries(attributes).map(
      ([name, value]) => `${name}=${typeof value === "string" ? value.slice(0, 20) : ""}`,
    );
    const sender = SENDERS.find(({ marks }) => names.some((name) => marks.test(name)));
    if (sender) return sender.id;
  }
  return OTHER.id;
}

export const contentFixOf = (id: string | undefined): string =>
  ([...SENDERS, OVERFLOW].find((sender) => sender.id === id) ?? OTHER).fix;
