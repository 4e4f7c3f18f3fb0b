import { aiSdk } from "./ai-sdk.ts";
import type { Convention } from "./convention.ts";
import { genAi } from "./genai.ts";
import { genAiEvents } from "./genai-events.ts";
import { genAiIndexed } from "./genai-indexed.ts";
import { general } from "./general.ts";
import { googleAdk } from "./google-adk.ts";
import { langfuse } from "./langfuse.ts";
import { langSmith } from "./langsmith.ts";
import { marksheet } from "./marksheet.ts";
import { mastra } from "./mastra.ts";
import { mlflow } from "./mlflow.ts";
import { openInference } from "./openinference.ts";
import { openLlmetry } from "./openllmetry.ts";
import { pydanticAi } from "./pydantic-ai.ts";

/** Each field of a span is taken from the first of these that has it. */
export const CONVENTIONS: readonly Convention[] = [
  marksheet,
  general,
  aiSdk,
  mastra,
  googleAdk,
  openLlmetry,
  langSmith,
  mlflow,
  genAi,
  pydanticAi,
  genAiEvents,
  genAiIndexed,
  openInference,
  langfuse,
];
