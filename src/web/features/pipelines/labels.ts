import { PIPELINE_NAMES } from "../../../core/pipelines/metrics.ts";
import type { FlagReason, PipelineKey } from "../../../core/pipelines/types.ts";

/** The order in which pages show them. */
export const SHOWN_PIPELINES = Object.keys(PIPELINE_NAMES) as PipelineKey[];

export const FLAG_LABELS: Record<FlagReason, string> = {
  low_quality: "Low quality",
  hallucination: "Hallucination",
  false_positive: "Wrongly blocked",
  false_negative: "Wrongly let through",
  bypass: "Guardrail bypass",
  knowledge_gap: "Knowledge gap",
  context_loss: "Lost context",
  duplication: "Repeated reply",
};

/** `instructionFollowing` as "Instruction following". */
export function measureLabel(name: string): string {
  const words = name
    .replaceAll("_", " ")
    .replace(/(?<=\p{Ll})\p{Lu}(?=\p{Ll})/gu, (letter) => ` ${letter.toLowerCase()}`);
  return words.charAt(0).toUpperCase() + words.slice(1);
}
