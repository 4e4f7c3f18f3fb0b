import type { Turn } from "../conversation/types.ts";
import { answerFormat } from "./answer-format.ts";
import { completion } from "./completion.ts";
import { evidence } from "./evidence.ts";
import { feedback } from "./feedback.ts";
import { findHandoff } from "./handoff.ts";
import { rulesMean } from "./mean.ts";
import { queryValidity } from "./query-validity.ts";
import { turnsSinceSameReply } from "./signals/repeated-reply.ts";
import { toolLoops } from "./signals/tool-loop.ts";
import { ValueSupport } from "./signals/unsupported-value.ts";
import { toolSuccess } from "./tool-success.ts";
import type { Findings, RuleKey, RuleResult, RuleScores, RuleSettings, ScoringContext, TurnScore } from "./types.ts";

export { rulesVersion } from "./version.ts";

/** Scores consecutive turns of one conversation. Async only so that parsers load on first need. */
export async function scoreTurns(
  turns: readonly Turn[],
  context: ScoringContext,
  settingsOf: (agent: string) => RuleSettings,
): Promise<TurnScore[]> {
  const earlier = context.earlier ?? [];
  const all = earlier.length === 0 ? turns : [...earlier, ...turns];
  const support = new ValueSupport(context);
  const scores: TurnScore[] = [];
  for (const turn of turns) {
    const settings = settingsOf(turn.agent ?? context.agent);
    const handoff = findHandoff(turn, settings);
    const ending = handoff?.endsTurn ? handoff : undefined;
    const queries = queryValidity(turn, settings);
    const checkedQueries = queries instanceof Promise ? await queries : queries;
    const format = answerFormat(turn, settings.answerFormat, context.source, ending !== undefined);
    const results: Results = {
      toolSuccess: toolSuccess(turn),
      evidence: evidence(turn, settings.answerFormat, handoff),
      queryValidity: checkedQueries,
      answerFormat: format instanceof Promise ? await format : format,
      completion: completion(turn, ending),
      feedback: feedback(turn.rating),
    };

    const signals = support.next(turn);
    const turnsAgo = turnsSinceSameReply(all, earlier.length + scores.length);
    if (turnsAgo !== undefined) signals.push({ kind: "repeated_reply", turnsAgo });
    signals.push(...toolLoops(turn.toolCalls));

    const rules = scoresOf(results);
    scores.push({
      score: rulesMean(rules),
      rules,
      findings: findingsOf(results),
      signals,
      handoff: ending?.to ?? null,
    });
  }
  return scores;
}

type Results = Record<RuleKey, RuleResult>;

// Spelled out, because a loop over the keys costs more than most rules do.
function scoresOf(results: Results): RuleScores {
  return {
    toolSuccess: results.toolSuccess.score,
    evidence: results.evidence.score,
    queryValidity: results.queryValidity.score,
    answerFormat: results.answerFormat.score,
    completion: results.completion.score,
    feedback: results.feedback.score,
  };
}

function findingsOf(results: Results): Findings {
  return {
    toolSuccess: results.toolSuccess.finding,
    evidence: results.evidence.finding,
    queryValidity: results.queryValidity.finding,
    answerFormat: results.answerFormat.finding,
    completion: results.completion.finding,
    feedback: results.feedback.finding,
  };
}
