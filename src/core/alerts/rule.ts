import { UserError } from "../errors.ts";
import type { PipelineKey } from "../pipelines/types.ts";

export const MINUTE_MS = 60_000;

export const ALERT_METRICS = [
  "rules",
  "evaluators",
  "pipeline",
  "tool_failures",
  "not_helpful",
  "unanswered",
  "no_traffic",
  "budget",
  "judge_failures",
  "sql",
] as const;
export type AlertMetric = (typeof ALERT_METRICS)[number];

export interface Threshold {
  type: "threshold";
  direction: "below" | "above";
  value: number;
}

export interface Anomaly {
  type: "anomaly";
  direction: "below" | "above" | "both";
  method: "mad" | "ewma";
  days: number;
  deviations: number;
  minDeviation: number;
}

/** What a rule watches, and when it fires. */
export interface Definition {
  metric: AlertMetric;
  pipeline: PipelineKey | null;
  sql: string | null;
  agent: string | null;
  environment: string | null;
  windowMinutes: number;
  everyMinutes: number;
  delayMinutes: number;
  condition: Threshold | Anomaly;
  minSamples: number;
  consecutive: number;
}

export type Draft = Pick<Definition, "metric"> &
  Partial<Omit<Definition, "condition">> & {
    condition?: (Omit<Threshold, "direction"> & Partial<Threshold>) | (Pick<Anomaly, "type"> & Partial<Anomaly>);
  };

interface MetricFacts {
  label: string;
  /** Follows a value. */
  unit: string;
  /** What a value rests on. A count has none: its 0 is a value like any other. */
  sample?: string;
  worse: "below" | "above";
  minDeviation: number;
  /** Where the usual rule is a threshold and not an anomaly. */
  threshold?: number;
}

export const METRIC_FACTS: Record<AlertMetric, MetricFacts> = {
  rules: { label: "Rules score", unit: "", sample: "answer", worse: "below", minDeviation: 2.5 },
  evaluators: { label: "Evaluators’ estimate", unit: "", sample: "score", worse: "below", minDeviation: 2.5 },
  pipeline: { label: "Pipeline score", unit: "", sample: "conversation", worse: "below", minDeviation: 0.025 },
  tool_failures: { label: "Tool failure rate", unit: "%", sample: "call", worse: "above", minDeviation: 2.5 },
  not_helpful: { label: "Not-helpful rate", unit: "%", sample: "rated answer", worse: "above", minDeviation: 2.5 },
  unanswered: { label: "Number of unanswered conversations", unit: "", worse: "above", minDeviation: 2 },
  no_traffic: { label: "Number of answers", unit: "", worse: "below", minDeviation: 5, threshold: 1 },
  budget: { label: "Share of the daily budget used", unit: "%", worse: "above", minDeviation: 0, threshold: 80 },
  judge_failures: {
    label: "Judge failure rate",
    unit: "%",
    sample: "judgement",
    worse: "above",
    minDeviation: 2.5,
    threshold: 20,
  },
  sql: { label: "Query’s value", unit: "", worse: "below", minDeviation: 0.025 },
};

const ANOMALY_MIN_SAMPLES = 30;
/** For a judge to reply, or an agent to answer. */
const REPLY_MINUTES = 5;
/** A pipeline's result is dated by its conversation's start, and comes only once that has ended or gone idle. */
const CONVERSATION_MINUTES = 20;

function usualDelay(metric: AlertMetric, idleMinutes: number): number {
  if (metric === "pipeline") return Math.min(1440, Math.ceil(idleMinutes) + CONVERSATION_MINUTES);
  return metric === "evaluators" || metric === "judge_failures" || metric === "unanswered" ? REPLY_MINUTES : 0;
}

function conditionOf({ metric, condition }: Draft): Definition["condition"] {
  const { worse: direction, minDeviation, threshold } = METRIC_FACTS[metric];
  if (condition?.type === "threshold") return { direction, ...condition };
  if (!condition && threshold !== undefined) return { type: "threshold", direction, value: threshold };
  return { type: "anomaly", direction, method: "mad", days: 7, deviations: 3, minDeviation, ...condition };
}

function mistakeIn(rule: Definition): string | undefined {
  const { metric, condition } = rule;
  for (const field of ["pipeline", "sql"] as const) {
    if (metric === field && rule[field] === null) return `${field}: needed with the metric ${field}.`;
    if (metric !== field && rule[field] !== null) return `${field}: only for the metric ${field}.`;
  }
  if (metric === "budget" && condition.type === "anomaly") return "condition: the budget takes a threshold.";
  if (metric === "budget" && (rule.agent ?? rule.environment))
    return "agent, environment: the budget is the whole project's.";
  if (metric === "pipeline" && condition.type === "threshold" && condition.value > 1) {
    return "condition.value: a pipeline's score runs from 0 to 1.";
  }
  if (rule.everyMinutes > rule.windowMinutes) return "everyMinutes: must not be longer than the window.";
  return undefined;
}

/** Fills in what a draft leaves out. `{metric: "rules"}` alone gives the rule "tell me when quality drops". */
export function define(draft: Draft, pipelineIdleMinutes: number): Definition {
  const { pipeline = null, sql = null, agent = null, environment = null, metric, windowMinutes = 120 } = draft;
  const condition = conditionOf(draft);
  const needsMany = condition.type === "anomaly" && METRIC_FACTS[metric].sample !== undefined;
  const rule: Definition = {
    ...{ metric, pipeline, sql, agent, environment, windowMinutes, condition },
    everyMinutes: draft.everyMinutes ?? (windowMinutes >= 60 ? 15 : windowMinutes >= 15 ? 5 : 1),
    delayMinutes: draft.delayMinutes ?? usualDelay(metric, pipelineIdleMinutes),
    minSamples: draft.minSamples ?? (needsMany ? ANOMALY_MIN_SAMPLES : 1),
    consecutive: draft.consecutive ?? 1,
  };
  const mistake = mistakeIn(rule);
  if (mistake) throw new UserError("invalid", mistake);
  return rule;
}
