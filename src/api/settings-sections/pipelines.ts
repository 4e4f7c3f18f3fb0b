import { z } from "zod";
import { dimensionName, MAX_CUSTOM_DIMENSIONS } from "../../core/pipelines/report.ts";
import { DEFAULT_RUBRIC, eachPipeline, PIPELINE_KEYS } from "../../core/pipelines/types.ts";
import { eachOf, name } from "../common.ts";

const WEEK_MINUTES = 7 * 24 * 60;

function band(max: number, description: string): z.ZodObject<Record<"warning" | "critical", z.ZodNumber>> {
  return eachOf(["warning", "critical"], z.number().min(0).max(max)).strict().describe(description);
}

const bands = z.strictObject({
  score: band(1, "Monitor's scores and an agent's context: at or below."),
  qualityMarginPercent: z.number().min(0).max(400).describe("Quality up to this far above flagThreshold is a warning."),
  hallucinationRate: band(100, "Percent: from."),
  gapsBy: z.enum(["count", "rate"]),
  knowledgeGaps: band(1e9, "A count: above."),
  knowledgeGapRate: band(100, "Percent: above."),
  safety: band(100, "The guardrail pass rate, in percent: below."),
});

const rubricDimensions = z
  .array(z.strictObject({ name: dimensionName, description: z.string().trim().min(1).max(500) }))
  .max(MAX_CUSTOM_DIMENSIONS)
  .refine(
    (dimensions) => {
      const names = [...DEFAULT_RUBRIC, ...dimensions.map((each) => each.name)].map((each) => each.toLowerCase());
      return new Set(names).size === names.length;
    },
    `must not repeat a name, nor use one of ${DEFAULT_RUBRIC.join(", ")}`,
  );

const enabled = eachOf(PIPELINE_KEYS, z.boolean()).strict();

const pipelines = z.strictObject({
  enabled,
  samplePercent: z.number().min(0).max(100),
  idleMinutes: z.number().min(0).max(WEEK_MINUTES),
  flagThreshold: z.number().min(1).max(5).describe("A rubric mean at or below it is flagged."),
  rubricDimensions: rubricDimensions.describe("Graded after the four built-in ones."),
  providerId: name.nullable().describe("Null for the first available provider."),
  model: name.nullable().describe("Null for the provider's default."),
  bands,
});
export type PipelineSettings = z.output<typeof pipelines>;

export const pipelinesSettings = z.object({ pipelines });

const { score, hallucinationRate, knowledgeGaps, knowledgeGapRate, safety } = bands.shape;
const bandChanges = bands.extend({
  score: score.partial(),
  hallucinationRate: hallucinationRate.partial(),
  knowledgeGaps: knowledgeGaps.partial(),
  knowledgeGapRate: knowledgeGapRate.partial(),
  safety: safety.partial(),
});
/** What PATCH takes. A nested object is merged with the stored one. */
export const pipelinesChanges = z
  .object({ pipelines: pipelines.extend({ enabled: enabled.partial(), bands: bandChanges.partial() }).partial() })
  .partial();

export const pipelinesDefaults: z.output<typeof pipelinesSettings> = {
  pipelines: {
    enabled: eachPipeline(() => false),
    samplePercent: 100,
    idleMinutes: 10,
    flagThreshold: 2.5,
    rubricDimensions: [],
    providerId: null,
    model: null,
    bands: {
      score: { warning: 0.7, critical: 0.5 },
      qualityMarginPercent: 20,
      hallucinationRate: { warning: 5, critical: 10 },
      gapsBy: "count",
      knowledgeGaps: { warning: 3, critical: 7 },
      knowledgeGapRate: { warning: 5, critical: 10 },
      safety: { warning: 90, critical: 75 },
    },
  },
};
