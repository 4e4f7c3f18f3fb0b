import { exporterStep, type Guide, type GuideStep, langfuseGuide } from "./guide.ts";

const INSTALL = "pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http";

const startStep = (lines: string): GuideStep => ({
  text: "Run this before your agent does.",
  code: `from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)

${lines}`,
});

const instrumentStep = (module: string, name: string): GuideStep =>
  startStep(`from ${module} import ${name}\n${name}().instrument()`);

const turnStep: GuideStep = {
  text: "Put a span around each turn, so that the turns of a chat make one conversation.",
  code: `attributes = {"session.id": chat_id, "user.id": user_id}
with trace.get_tracer("my-agent").start_as_current_span("turn", attributes=attributes):
    answer(question)`,
};

function openInferenceGuide(id: string, label: string, name: string, ...more: GuideStep[]): Guide {
  const module = `openinference.instrumentation.${id.replaceAll("-", "_")}`;
  return {
    id,
    label,
    steps: (target) => [
      exporterStep(target, `${INSTALL} openinference-instrumentation-${id}`),
      instrumentStep(module, name),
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
        `${INSTALL} opentelemetry-instrumentation-genai-openai`,
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only",
      ),
      instrumentStep("opentelemetry.instrumentation.genai.openai", "OpenAIInstrumentor"),
      turnStep,
    ],
  },
  {
    id: "pydantic-ai",
    label: "Pydantic AI",
    steps: (target) => [
      exporterStep(target, INSTALL),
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
  openInferenceGuide("google-adk", "Google ADK", "GoogleADKInstrumentor"),
  {
    id: "openllmetry",
    label: "OpenLLMetry",
    steps: ({ url, key }) => [
      {
        text: "Install the package, and point it here.",
        code: `pip install traceloop-sdk\nexport TRACELOOP_BASE_URL=${url}\nexport TRACELOOP_API_KEY=${key}\nexport TRACELOOP_METRICS_ENABLED=false`,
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
