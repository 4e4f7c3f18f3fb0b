import { RULE_KEYS, SIGNAL_KINDS } from "../../core/rules/registry.ts";
import { HANDOFFS } from "../../core/scoring/built-in.ts";
import type { SignalScore } from "../../core/scoring/built-in-scorers.ts";
import type { MetricSummary } from "../../services/score-files/metric-column.ts";
import type { RubricScore } from "../../services/score-files/rubric-judge.ts";
import type { ScoredAnswer, ScoreSummary } from "../../services/score-files/scorecard.ts";

// What `--json` and `--answers` print. The rules, the signals and the rubric have fields of their own beside `scores`.

const OWN_FIELDS = new Set<string>(["rules", ...RULE_KEYS, ...SIGNAL_KINDS]);

/** How many have a yes. */
export function yeses({ count, mean }: MetricSummary): number {
  return Math.round(count * (mean ?? 0));
}

export function summaryJson({ worst: _worst, misses: _misses, ...summary }: ScoreSummary): object {
  const { conversations, answers, toolCalls, toolErrors, scores } = summary;
  const of = (id: string): MetricSummary => scores[id] as MetricSummary;
  return {
    ...{ conversations, answers, toolCalls, toolErrors, rulesMean: of("rules").mean },
    rules: Object.fromEntries(RULE_KEYS.map((key) => [key, { mean: of(key).mean, count: of(key).count }])),
    signals: Object.fromEntries(SIGNAL_KINDS.map((kind) => [kind, yeses(of(kind))])),
    ...summary,
  };
}

export function answerJson({ id, personal, scores }: ScoredAnswer, judged: boolean): object {
  const sightings = SIGNAL_KINDS.flatMap((kind) => (scores[kind] as SignalScore).sightings ?? []);
  const others = Object.entries(scores).filter(
    ([name, { value }]) => !OWN_FIELDS.has(name) && !(name === HANDOFFS.id && value === false),
  );
  const values = others.flatMap(([name, { value }]) => (value === null ? [] : [[name, value]]));
  const reasons = personal ? [] : others.flatMap(([name, { reason }]) => (reason ? [[name, reason]] : []));
  const { value, status, samples, reason, cut } = (scores.rubric ?? {}) as RubricScore;
  return {
    id,
    rules: { score: scores.rules?.value, ...Object.fromEntries(RULE_KEYS.map((key) => [key, scores[key]?.value])) },
    signals: personal ? sightings.map(({ kind }) => ({ kind })) : sightings,
    scores: values.length > 0 ? Object.fromEntries(values) : undefined,
    reasons: reasons.length > 0 ? Object.fromEntries(reasons) : undefined,
    evaluation: judged
      ? { status, score: value, samples, cut, reason: reason ?? (scores.rubric as RubricScore).skipped }
      : undefined,
  };
}
