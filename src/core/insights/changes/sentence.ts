import { type DayRange, lengthInDays } from "../../days.ts";
import { explainsNearlyAsMuch } from "./rank.ts";
import { MIN_CONVERSATIONS } from "./tally.ts";
import type { Cause, ChangeMetric, Difference, FailingTool } from "./types.ts";

/** A cause with the words that only the store knows. */
export interface NamedCause extends Cause {
  /** As in "prompt support v7". */
  label: string;
  /** The day on which a new value first appeared, where that lies in the later period. */
  since: string | null;
}

export interface Telling extends Difference {
  metric: ChangeMetric;
  range: DayRange;
  today: string;
  causes: NamedCause[];
}

const NAMES: Record<ChangeMetric, string> = {
  rules: "rules score",
  evaluators: "evaluators’ score",
  overall: "overall score",
};

/** A point is a hundredth of the scale. */
const pointsPerUnit = (metric: ChangeMetric): number => (metric === "overall" ? 100 : 1);

function points(metric: ChangeMetric, value: number): string {
  const size = Math.abs(value) * pointsPerUnit(metric);
  return size > 0 && size < 0.05 ? size.toPrecision(1) : size.toFixed(1);
}

const percent = (share: number): string => `${(100 * share).toFixed(share > 0 && share < 0.01 ? 1 : 0)}%`;

export function labelOf({ dimension, by, value }: Cause, scorerName?: string): string {
  if (dimension === "scorer")
    return value.startsWith("rules@") ? "the rule settings" : `evaluator ${scorerName ?? value}`;
  if (dimension !== "prompt") return `${by} ${value}`;
  return `prompt ${value.replace(/@([^@]+)$/, (_, version: string) => (/^\d/.test(version) ? ` v${version}` : ` ${version}`))}`;
}

function dayName(day: string, today: string): string {
  const age = lengthInDays({ from: day, to: today }) - 1;
  if (age === 0 || age === 1) return age === 0 ? "today" : "yesterday";
  const parts: Intl.DateTimeFormatOptions =
    age > 0 && age < 7 ? { weekday: "long" } : { month: "long", day: "numeric" };
  return new Date(day).toLocaleDateString("en", { ...parts, timeZone: "UTC" });
}

function periodBefore(range: DayRange): string {
  const days = lengthInDays(range);
  return `the ${days === 1 ? "day" : days === 7 ? "week" : `${days} days`} before`;
}

const failures = ({ before, after }: FailingTool): string =>
  `fails ${percent(after)} of calls, up from ${percent(before)}`;

/** One cause, as the end of "Most of it is …". */
export function describeCause(cause: NamedCause, metric: ChangeMetric, today: string): string {
  const { label, before, after, failingTool, baseline } = cause;
  const since = cause.since ? `, since ${dayName(cause.since, today)}` : "";
  if (cause.kind === "traffic") {
    const gained = after.share > before.share;
    const level = gained === cause.traffic > 0 ? "higher" : "lower";
    const shares = `${percent(after.share)} of it, from ${percent(before.share)}`;
    return `traffic moving ${gained ? "to" : "away from"} ${label} (${shares}), which scores ${level}`;
  }
  if (cause.kind === "scorer")
    return `a change to ${label}${since}, so the scoring changed and not necessarily the agent`;
  if (failingTool && cause.dimension === "tool") return `${label}, which ${failures(failingTool)}`;
  if (failingTool) return `${label}${since}, where \`${failingTool.name}\` ${failures(failingTool)}`;
  const direction = cause.scoring < 0 ? "down" : "up";
  return `${label}${since}, which scores ${points(metric, after.mean ?? 0)}, ${direction} from ${points(metric, baseline)}`;
}

/** Where a tool fails in a new version too, the sentence names both, though a smaller group may come first. */
function leadOf([first, ...others]: NamedCause[]): NamedCause | undefined {
  const tool = first?.failingTool?.name;
  if (!first || first.new || tool === undefined) return first;
  const isBehind = (other: NamedCause): boolean =>
    other.new && other.failingTool?.name === tool && explainsNearlyAsMuch(other, first);
  return others.find(isBehind) ?? first;
}

export function sentenceOf({ metric, range, today, verdict, change, low, high, causes }: Telling): string {
  const [name, earlier] = [NAMES[metric], periodBefore(range)];
  if (change === null || low === null || high === null) {
    return `There is too little to compare the ${name} with ${earlier}: each period needs ${MIN_CONVERSATIONS} scored conversations.`;
  }
  if (verdict === "no_clear_change") {
    const signed = (value: number): string => `${value < 0 ? "−" : value > 0 ? "+" : ""}${points(metric, value)}`;
    return `The ${name} shows no clear change against ${earlier}: ${signed(change)} points (${signed(low)} to ${signed(high)}).`;
  }
  const [least, most] = (change < 0 ? [high, low] : [low, high]).map((end) => points(metric, end));
  const moved = `The ${name} ${change < 0 ? "fell" : "rose"} ${points(metric, change)} points (${least} to ${most}) against ${earlier}.`;
  const lead = leadOf(causes);
  if (!lead) return `${moved} No single group stands out.`;
  const part = lead.contribution / change > 0.5 ? "Most of it is" : "Part of it is";
  const scorer = lead.kind === "scorer" ? undefined : causes.find((cause) => cause.kind === "scorer");
  const warning = scorer ? ` It comes with ${describeCause(scorer, metric, today)}.` : "";
  return `${moved} ${part} ${describeCause(lead, metric, today)}.${warning}`;
}
