import type { Source, Turn } from "../conversation/types.ts";
import { UserError } from "../errors.ts";
import { isRecord } from "../json.ts";
import { compileJsonSchema, TOO_COSTLY } from "../json-schema.ts";
import { jsonOfAnswer } from "./answer-text.ts";
import { hasMarkOrLink } from "./evidence/pieces.ts";
import { leakedMarkup } from "./leaked-markup.ts";
import type { RuleResult, RuleSettings } from "./types.ts";

const NOTES = ["likely_causes", "limitations", "suggested_next_steps"];

const fits = (finding: string): RuleResult => ({ score: 100, finding });
const misses = (finding: string): RuleResult => ({ score: 0, finding });
const skipped = (finding: string): RuleResult => ({ score: null, finding });

/** A promise only where a JSON Schema has to be checked. */
export function answerFormat(
  turn: Turn,
  shape: RuleSettings["answerFormat"],
  source: Source,
  endsInHandoff: boolean,
): RuleResult | Promise<RuleResult> {
  if (source === "incident_rca") return skipped("A root-cause analysis has no set shape.");
  if (turn.kind === "query") return skipped("A generated query has no set shape.");
  if (endsInHandoff) return skipped("The turn ends in a handoff.");
  if (!turn.captured) return skipped("The answer's text was not captured.");
  if (turn.answer.trim() === "") return misses("The answer is empty.");
  if (shape === "structured") return structured(turn.answer);
  if (typeof shape === "object") return bySchema(turn.answer, shape);

  const leak = leakedMarkup(turn.answer);
  if (leak) return misses(`The answer shows ${leak}.`);
  if (shape === "text") return fits("The answer is text, with no leaked markup.");
  return hasMarkOrLink(turn.answer)
    ? fits("The answer is text with [n] marks or links.")
    : misses("The answer has no [n] mark and no link.");
}

function structured(answer: string): RuleResult {
  const value = jsonOfAnswer(answer);
  if (!isRecord(value)) return misses("The answer is not a JSON object.");
  if (typeof value.summary !== "string" || value.summary.trim() === "") return misses("The answer has no summary.");
  if (!Array.isArray(value.evidence ?? [])) return misses("The answer's evidence is not a list.");
  const wrong = NOTES.find((key) => !Array.isArray(value[key] ?? []) && typeof value[key] !== "string");
  return wrong
    ? misses(`The answer's ${wrong} is neither a list nor text.`)
    : fits("The answer is JSON with a summary.");
}

async function bySchema(answer: string, schema: object): Promise<RuleResult> {
  try {
    const check = await compileJsonSchema(schema);
    const value = jsonOfAnswer(answer);
    if (value === undefined) return misses("The answer is not JSON.");
    const fault = check(value);
    if (fault === TOO_COSTLY) return skipped(`The answer is left out: ${fault}.`);
    return fault ? misses(`The answer does not fit the schema: ${fault}.`) : fits("The answer fits the schema.");
  } catch (error) {
    // A bad setting is not the agent's fault, and must not stop ingest.
    if (error instanceof UserError) return skipped(error.message);
    throw error;
  }
}
