import { exporterStep, type Guide, type GuideStep, langfuseGuide } from "./guide.ts";

const INSTALL = "npm install @opentelemetry/sdk-node @opentelemetry/api";
const NO_METRICS = "OTEL_METRICS_EXPORTER=none";

const startStep = (imports: string, lines: string): GuideStep => ({
  text: "Run this before your agent does. A short script ends with await sdk.shutdown().",
  code: `import { NodeSDK } from "@opentelemetry/sdk-node";\n${imports}\n\nconst sdk = new NodeSDK();\nsdk.start();\n${lines}`,
});

const turnStep: GuideStep = {
  text: "Put a span around each turn, so that the turns of a chat make one conversation.",
  code: `import { trace } from "@opentelemetry/api";

const attributes = { "session.id": chatId, "user.id": userId };
await trace.getTracer("my-agent").startActiveSpan("turn", { attributes }, (span) =>
  answer(question).finally(() => span.end()),
);`,
};

export const TYPESCRIPT_GUIDES: Guide[] = [
  {
    id: "sdk",
    label: "Marksheet SDK",
    steps: ({ url, key }) => [
      {
        text: "Install the package from your built clone, and point it here.",
        code: `npm install ../marksheet\nexport MARKSHEET_URL=${url}\nexport MARKSHEET_KEY=${key}`,
      },
      {
        text: "Record each turn. It is sent in the background, and never throws.",
        code: `import { Marksheet } from "marksheet";

const marksheet = new Marksheet({ agent: "my-agent" });
marksheet.recordTurn({
  conversationId: "chat-1",
  question: "Where is order 7?",
  toolCalls: [{ name: "track", arguments: { order: 7 }, result: { city: "Lyon" } }],
  answer: "It is in Lyon.",
});
await marksheet.flush();`,
      },
    ],
  },
  {
    id: "ai-sdk",
    label: "AI SDK 7",
    steps: (target) => [
      exporterStep(target, `${INSTALL} @ai-sdk/otel`, NO_METRICS),
      startStep(
        'import { OpenTelemetry } from "@ai-sdk/otel";\nimport { registerTelemetry } from "ai";',
        "registerTelemetry(new OpenTelemetry({ runtimeContext: true }));",
      ),
      {
        text: "Name the agent, the session and the user in each call.",
        code: `await generateText({
  model,
  messages,
  runtimeContext: { sessionId, userId },
  telemetry: { functionId: "my-agent", includeRuntimeContext: { sessionId: true, userId: true } },
});`,
      },
    ],
  },
  {
    id: "ai-sdk-6",
    label: "AI SDK 6",
    steps: (target) => [
      exporterStep(target, INSTALL, NO_METRICS),
      startStep(
        'import { generateText } from "ai";',
        `
await generateText({
  model,
  messages,
  experimental_telemetry: { isEnabled: true, functionId: "my-agent", metadata: { sessionId, userId } },
});`,
      ),
    ],
  },
  {
    id: "openai",
    label: "OpenAI",
    steps: (target) => [
      exporterStep(target, `${INSTALL} @arizeai/openinference-instrumentation-openai`, NO_METRICS),
      startStep(
        'import { OpenAIInstrumentation } from "@arizeai/openinference-instrumentation-openai";\nimport OpenAI from "openai";',
        "new OpenAIInstrumentation().manuallyInstrument(OpenAI);",
      ),
      turnStep,
    ],
  },
  {
    id: "openai-agents",
    label: "OpenAI Agents",
    steps: (target) => [
      exporterStep(target, `${INSTALL} @arizeai/openinference-instrumentation-openai-agents`, NO_METRICS),
      startStep(
        'import { OpenAIAgentsInstrumentation } from "@arizeai/openinference-instrumentation-openai-agents";\nimport * as agents from "@openai/agents";',
        "new OpenAIAgentsInstrumentation().manuallyInstrument(agents);",
      ),
      turnStep,
    ],
  },
  {
    id: "langchain",
    label: "LangChain",
    steps: (target) => [
      exporterStep(target, `${INSTALL} @arizeai/openinference-instrumentation-langchain`, NO_METRICS),
      startStep(
        'import { LangChainInstrumentation } from "@arizeai/openinference-instrumentation-langchain";\nimport * as callbacks from "@langchain/core/callbacks/manager";',
        "new LangChainInstrumentation().manuallyInstrument(callbacks);",
      ),
      {
        text: "Name the session and the user in each call.",
        code: "await agent.invoke({ messages }, { metadata: { session_id: chatId, user_id: userId } });",
      },
    ],
  },
  {
    id: "mastra",
    label: "Mastra",
    steps: ({ url, key }) => [
      {
        text: "Install the exporter. It needs Node 22 or later.",
        code: "npm install @mastra/observability @mastra/otel-exporter @opentelemetry/exporter-trace-otlp-proto",
      },
      {
        text: "Add it to Mastra. A thread is a conversation, and its resource is the user.",
        code: `import { Mastra } from "@mastra/core/mastra";
import { Observability } from "@mastra/observability";
import { OtelExporter } from "@mastra/otel-exporter";

const headers = { Authorization: "Bearer ${key}" };
const exporter = new OtelExporter({
  provider: { custom: { endpoint: "${url}/v1/traces", protocol: "http/protobuf", headers } },
});
export const mastra = new Mastra({
  agents,
  observability: new Observability({ configs: { default: { serviceName: "my-agent", exporters: [exporter] } } }),
});`,
      },
    ],
  },
  {
    id: "openllmetry",
    label: "OpenLLMetry",
    steps: ({ url, key }) => [
      {
        text: "Install the package, and point it here.",
        code: `npm install @traceloop/node-server-sdk\nexport TRACELOOP_BASE_URL=${url}\nexport TRACELOOP_API_KEY=${key}`,
      },
      {
        text: "Start it, and wrap each turn.",
        code: `import * as traceloop from "@traceloop/node-server-sdk";
import OpenAI from "openai";

traceloop.initialize({ appName: "my-agent", instrumentModules: { openAI: OpenAI } });

const associationProperties = { session_id: chatId, user_id: userId };
await traceloop.withAgent({ name: "my-agent", associationProperties }, answer, question);

// Before a short script or a serverless function ends.
await traceloop.forceFlush();`,
      },
    ],
  },
  langfuseGuide,
];
