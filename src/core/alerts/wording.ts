import { type Assessment, daysNeeded } from "./assess.ts";
import { type Definition, METRIC_FACTS } from "./rule.ts";

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

const counted = (count: number, noun: string): string => `${whole.format(count)} ${noun}${count === 1 ? "" : "s"}`;

export function valueText({ metric }: Pick<Definition, "metric">, value: number): string {
  return (Math.abs(value) >= 1000 ? whole : digits).format(value) + METRIC_FACTS[metric].unit;
}

export function minutesText(minutes: number): string {
  return minutes % 60 === 0 ? counted(minutes / 60, "hour") : counted(minutes, "minute");
}

/** "Rules score of support in production". */
export function subjectOf({ metric, pipeline, agent, environment }: Definition): string {
  const label = pipeline
    ? `${pipeline.charAt(0).toUpperCase()}${pipeline.slice(1)} pipeline score`
    : METRIC_FACTS[metric].label;
  return `${label}${agent ? ` of ${agent}` : ""}${environment ? ` in ${environment}` : ""}`;
}

export function describeRule(rule: Definition): string {
  const { condition, consecutive } = rule;
  const window = rule.metric === "budget" ? "" : ` over ${minutesText(rule.windowMinutes)}`;
  const side = condition.direction === "both" ? "from" : condition.direction;
  const limit =
    condition.type === "threshold"
      ? `${side} ${valueText(rule, condition.value)}`
      : `more than ${digits.format(condition.deviations)} deviations ${side} the same time of day in the last ${counted(condition.days, "day")}`;
  return `${subjectOf(rule)}${window} is ${limit}${consecutive > 1 ? `, ${consecutive} checks in a row` : ""}.`;
}

/** What a check found, in a sentence. */
export function describeCheck(rule: Definition, { outcome, value, samples, expected, limit }: Assessment): string {
  const { condition, metric } = rule;
  const noun = METRIC_FACTS[metric].sample ?? "sample";
  if (value === null)
    return metric === "budget" ? "No daily budget is set." : "No data in the window, so the state stays.";
  if (outcome === "too_few_samples")
    return `Only ${counted(samples ?? 0, noun)} in the window; the rule needs ${rule.minSamples}.`;
  const basis = samples === null ? "" : ` (${counted(samples, noun)})`;
  const window = metric === "budget" ? "" : ` over ${minutesText(rule.windowMinutes)}`;
  const reading = `${subjectOf(rule)} is ${valueText(rule, value)}${window}${basis}`;
  if (limit === null) {
    const needed = condition.type === "anomaly" ? daysNeeded(condition) : 0;
    return `${reading}. Too little history: this time of day needs data on ${counted(needed, "earlier day")}.`;
  }
  const usual = expected === null ? "" : ` Usual at this time of day: ${valueText(rule, expected)}.`;
  const side = outcome === "fine" ? "within" : value < limit ? "below" : "above";
  return `${reading}, ${side} the limit of ${valueText(rule, limit)}.${usual}`;
}
