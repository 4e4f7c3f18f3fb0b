import type { Turn } from "../conversation/types.ts";
import { completion } from "./completion.ts";
import { feedback } from "./feedback.ts";
import { findHandoff } from "./handoff.ts";
import { rulesMean } from "./mean.ts";
import { toolSuccess } from "./tool-success.ts";
import type { RuleKey, RuleResult, RuleSettings, ScoringContext, TurnScore } from "./types.ts";

export { rulesVersion } from "./version.ts";

const UNCHECKED: RuleResult = { score: null, finding: "Not checked." };

/** Scores consecutive turns of one conversation. Async only so that parsers load on first need. */
export async function scoreTurns(
  turns: readonly Turn[],
  context: ScoringContext,
  settingsOf: (agent: string) => RuleSettings,
): Promise<TurnScore[]> {
  return turns.map((turn) => {
    const found = findHandoff(turn, settingsOf(turn.agent ?? context.agent));
    const handoff = found?.endsTurn ? found : undefined;
    const shaped = !handoff && turn.captured && context.source !== "incident_rca" && turn.kind !== "query";
    const results: Record<RuleKey, RuleResult> = {
      toolSuccess: toolSuccess(turn),
      evidence: UNCHECKED,
      queryValidity: UNCHECKED,
      answerFormat: shaped ? { score: turn.answer.trim() ? 100 : 0, finding: "Checked for text." } : UNCHECKED,
      completion: completion(turn, handoff),
      feedback: feedback(turn.rating),
    };
    const pick = <K extends keyof RuleResult>(field: K) =>
      Object.fromEntries(Object.entries(results).map(([key, result]) => [key, result[field]])) as Record<
        RuleKey,
        RuleResult[K]
      >;
    const rules = pick("score");
    return { score: rulesMean(rules), rules, findings: pick("finding"), signals: [], handoff: handoff?.to ?? null };
  });
}
