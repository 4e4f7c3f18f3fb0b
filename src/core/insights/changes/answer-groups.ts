import { groupBy } from "../../group-by.ts";
import type { ScoreSums } from "../measures.ts";
import { readTags } from "../tags.ts";
import { type MetricSums, meanOf, NO_TALLY, steadyVariance, tallyOf } from "./tally.ts";
import type { Baseline, Dimension, Group, Periods, Tally } from "./types.ts";

const CALLS = { answers: "answers", toolCalls: "toolCalls", toolErrors: "toolErrors" } as const;
/** Where the rollups keep each metric's sums. */
export const METRIC_COLUMNS = {
  rules: {
    ...{ ...CALLS, count: "rulesCount", clusters: "rulesClusters", sum: "rulesSum", weight: "rulesCount" },
    ...{ ss: "rulesSS", sw: "rulesSW", ww: "rulesWW" },
  },
  evaluators: {
    ...{ ...CALLS, count: "judgedCount", clusters: "judgedClusters", sum: "judgedWeighted", weight: "judgedWeight" },
    ...{ ss: "judgedSS", sw: "judgedSW", ww: "judgedWW" },
  },
} as const satisfies Record<string, Record<keyof MetricSums, keyof ScoreSums>>;
export type AnswerMetric = keyof typeof METRIC_COLUMNS;

/** A group's sums in one period, as they are read from the rollups. */
export type PeriodRow = MetricSums & { period: keyof Periods<unknown> };

/** How much of a version's weight in the later period is one agent's. */
export interface Usage {
  kind: string;
  value: string;
  agent: string;
  weight: number;
}

const MEASURES = Object.keys(METRIC_COLUMNS.rules) as (keyof MetricSums)[];
export const FACETS = ["prompt", "agent", "tool", "model", "skill", "channel", "scorer"] as const;
const VERSIONED: readonly string[] = ["prompt", "model", "scorer"];
/** A version that had only begun when the earlier period ended has too little past to be held against. */
const THIN_PAST = { conversations: 10, share: 0.1 };

export function periodsOf(rows: readonly PeriodRow[]): Periods<Tally> {
  const tally = (period: PeriodRow["period"]): Tally => {
    const [first, ...more] = rows.filter((row) => row.period === period);
    if (!first) return NO_TALLY;
    const sums = { ...first };
    for (const row of more) for (const measure of MEASURES) sums[measure] += row[measure];
    return tallyOf(sums);
  };
  return { before: tally("before"), after: tally("after") };
}

function groupsOf<Row extends PeriodRow>(rows: readonly Row[], valueOfRow: (row: Row) => string | undefined): Group[] {
  return [...groupBy(rows, valueOfRow)]
    .flatMap(([value, members]) => (value === undefined ? [] : { value, ...periodsOf(members) }))
    .filter(({ before, after }) => before.count + after.count > 0);
}

export function facetDimension(
  kind: (typeof FACETS)[number],
  rows: readonly (PeriodRow & { value: string })[],
): Dimension {
  return { kind, by: kind, groups: groupsOf(rows, (row) => row.value), overlapping: kind === "tool" };
}

export function scopeDimensions(rows: readonly (PeriodRow & { source: string; environment: string })[]): Dimension[] {
  return (["source", "environment"] as const).map((by) => ({ kind: by, by, groups: groupsOf(rows, (row) => row[by]) }));
}

export function metadataDimensions(
  rows: readonly (PeriodRow & { tags: string })[],
  keys: readonly string[],
): Dimension[] {
  const tagged = rows.map((row) => ({ ...row, values: readTags(row.tags) }));
  return keys.map((by) => ({ kind: "metadata", by, groups: groupsOf(tagged, (row) => row.values.get(by)) }));
}

function lacksPast({ before, after }: Group): boolean {
  return before.clusters < Math.min(THIN_PAST.conversations, THIN_PAST.share * after.clusters);
}

/** The versions for which `withInheritance` needs to know who uses them. */
export function heirsOf(dimensions: readonly Dimension[]): { kind: string; values: string[] }[] {
  return dimensions
    .filter(({ kind }) => VERSIONED.includes(kind))
    .map(({ kind, groups }) => ({ kind, values: groups.filter(lacksPast).map((group) => group.value) }))
    .filter(({ values }) => values.length > 0);
}

function blend(sources: { weight: number; past: Tally }[], all: Tally): Baseline | undefined {
  const whole = sources.reduce((sum, { weight }) => sum + weight, 0);
  if (!(whole > 0)) return undefined;
  const baseline = { mean: 0, variance: 0 };
  for (const { weight, past } of sources) {
    baseline.mean += (weight / whole) * (meanOf(past) ?? 0);
    baseline.variance += (weight / whole) ** 2 * steadyVariance(past, all);
  }
  return baseline;
}

/**
 * Holds a new prompt version, model or rule setting against the earlier period of the agents that use it, and an
 * evaluator's new rubric against its old one. What came with a new agent has nothing to inherit but the mean of all.
 */
export function withInheritance(
  all: Periods<Tally>,
  dimensions: readonly Dimension[],
  usage: readonly Usage[],
): Dimension[] {
  const agents = dimensions.find(({ kind }) => kind === "agent")?.groups ?? [];
  const pastOf = new Map(agents.filter(({ before }) => before.count > 0).map(({ value, before }) => [value, before]));
  const users = groupBy(usage, ({ kind, value }) => `${kind} ${value}`);
  const scorerOf = (value: string): string => value.slice(0, value.indexOf("@"));

  const inheritance = ({ kind, groups }: Dimension, { value }: Group): Baseline | undefined => {
    const isRubric = kind === "scorer" && scorerOf(value) !== "rules";
    const oldRubrics = groups
      .filter((other) => isRubric && other.value !== value && scorerOf(other.value) === scorerOf(value))
      .map(({ before }) => ({ weight: before.weight, past: before }));
    const byAgent = (users.get(`${kind} ${value}`) ?? []).map(({ agent, weight }) => {
      return { weight, past: pastOf.get(agent) ?? all.before };
    });
    return blend(oldRubrics, all.before) ?? blend(byAgent, all.before);
  };
  return dimensions.map((dimension) => {
    if (!VERSIONED.includes(dimension.kind)) return dimension;
    const groups = dimension.groups.map((group) =>
      lacksPast(group) ? { ...group, inherited: inheritance(dimension, group) } : group,
    );
    return { ...dimension, groups };
  });
}
