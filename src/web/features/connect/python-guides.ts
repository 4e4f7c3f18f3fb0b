import { exporterStep, type Guide, type GuideStep, langfuseGuide } from "./guide.ts";

/** The library comes first, so that pip picks the OpenTelemetry that it allows. */
const install = (packages: string): string =>
  `pip install ${packages} opentelemetry-sdk opentelemetry-exporter-otlp-proto-http`;

const startStep = (lines: string): GuideStep => ({
  text: "Run this before your agent does.",
  code: `from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)

${lines}`.trimEnd(),
});

const turnStep: GuideStep = {
  text: "Put a span around each turn, so that the turns of a chat make one conversation.",
  code: `attributes = {"session.id": chat_id, "user.id": user_id}
with trace.get_tracer("my-agent").start_as_current_span("turn", attributes=attributes):
    answer(question)`,
};

const sessionStep = (call: string): GuideStep => ({
  text: "Name the session and the user around each turn, so that the turns of a chat make one conversation.",
  code: `from openinference.instrumentation import using_attributes

with using_attributes(session_id=chat_id, user_id=user_id):
    ${call}`,
});

const instrument = (id: string, name: string): string =>
  `from openinference.instrumentation.${id.replaceAll("-", "_")} import ${name}\n${name}().instrument()`;

function openInferenceGuide(id: string, label: string, name: string, ...more: GuideStep[]): Guide {
  const library = id === "llama-index" ? "llama-index-core" : id;
  return {
    id,
    label,
    steps: (target) => [
      exporterStep(target, install(`${library} openinference-instrumentation-${id}`)),
      startStep(instrument(id, name)),
      ...more,
    ],
  };
}

export const PYTHON_GUIDES: Guide[] = [
  openInferenceGuide("openai", "OpenAI (OpenInference)", "OpenAIInstrumentor", turnStep),
  {
    id: "openai-otel",
    label: "OpenAI (OpenTelemetry)",
    steps: (target) => [
      exporterStep(
        target,
        install("openai opentelemetry-instrumentation-genai-openai"),
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only",
      ),
      startStep(
        "from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor\nOpenAIInstrumentor().instrument()",
      ),
      turnStep,
    ],
  },
  openInferenceGuide("anthropic", "Anthropic", "AnthropicInstrumentor", turnStep),
  {
    id: "pydantic-ai",
    label: "Pydantic AI",
    steps: (target) => [
      exporterStep(target, install("pydantic-ai-slim")),
      startStep("from pydantic_ai import Agent\nAgent.instrument_all()"),
      {
        text: "Name the conversation in each run.",
        code: "agent.run_sync(question, message_history=history, conversation_id=chat_id)",
      },
    ],
  },
  openInferenceGuide("openai-agents", "OpenAI Agents", "OpenAIAgentsInstrumentor", turnStep),
  openInferenceGuide("langchain", "LangChain", "LangChainInstrumentor", {
    text: "Name the session and the user in each call.",
    code: 'agent.invoke({"messages": messages}, {"metadata": {"session_id": chat_id, "user_id": user_id}})',
  }),
  {
    id: "google-adk",
    label: "Google ADK",
    steps: (target) => [
      exporterStep(
        target,
        install("google-adk"),
        "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental",
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY",
      ),
      startStep(""),
      {
        text: "Run the agent as usual. Its session is the conversation.",
        code: "events = list(runner.run(user_id=user_id, session_id=chat_id, new_message=message))",
      },
    ],
  },
  openInferenceGuide(
    "llama-index",
    "LlamaIndex",
    "LlamaIndexInstrumentor",
    sessionStep("await agent.run(question, ctx=context)"),
  ),
  {
    id: "strands",
    label: "Strands",
    steps: (target) => [
      exporterStep(target, install("strands-agents")),
      startStep(""),
      {
        text: "Name the session and the user when you make the chat’s agent.",
        code: `from strands import Agent

attributes = {"session.id": chat_id, "user.id": user_id}
agent = Agent(name="my-agent", model=model, tools=tools, trace_attributes=attributes)`,
      },
    ],
  },
  {
    id: "crewai",
    label: "CrewAI",
    steps: (target) => [
      exporterStep(target, install("crewai openinference-instrumentation-crewai openinference-instrumentation-openai")),
      {
        ...startStep(`${instrument("crewai", "CrewAIInstrumentor")}\n${instrument("openai", "OpenAIInstrumentor")}`),
        text: "Run this before your crew does. The second instrumentor sees the model calls, so use your provider’s.",
      },
      sessionStep('crew.kickoff(inputs={"question": question})'),
    ],
  },
  {
    id: "openllmetry",
    label: "OpenLLMetry",
    steps: ({ url, key }) => [
      {
        text: "Install the packages, and point them here.",
        code: `pip install traceloop-sdk httpx\nexport TRACELOOP_BASE_URL=${url}\nexport TRACELOOP_API_KEY=${key}\nexport TRACELOOP_METRICS_ENABLED=false`,
      },
      {
        text: "Start it, and wrap each turn.",
        code: `from traceloop.sdk import Traceloop
from traceloop.sdk.decorators import agent

Traceloop.init(app_name="my-agent")

@agent(name="my-agent")
def answer(question):
    Traceloop.set_association_properties({"session_id": chat_id, "user_id": user_id})
    ...`,
      },
    ],
  },
  langfuseGuide,
];
