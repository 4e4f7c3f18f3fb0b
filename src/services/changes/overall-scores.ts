import { OVERALL_MEASURES, type OverallSums, overallTally } from "../../core/insights/changes/overall.ts";
import type { Dimension, Group, Periods } from "../../core/insights/changes/types.ts";
import { tagFragment } from "../../core/insights/tags.ts";
import type { PeriodsFilter } from "../../store/changes.ts";
import type { RollupFilter } from "../../store/filters.ts";
import { namesOf } from "../../store/names.ts";
import { sumOverallByTag } from "../../store/pipeline-tags.ts";
import { sumPipelines } from "../../store/pipelines/rollups.ts";
import type { Reader } from "../../store/store.ts";
import type { Subject } from "./subject.ts";

const LABELS = ["agent", "source", "channel", "environment"] as const;
const MAX_TAG_VALUES = 1000;

/** Monitor's overall score. It belongs to whole conversations, which have no one prompt, model, skill or tool. */
export async function overallScores(
  reader: Reader,
  filter: PeriodsFilter,
  metadataKeys: readonly string[],
): Promise<Subject> {
  const inBoth = async <T>(read: (period: RollupFilter) => Promise<T>): Promise<Periods<T>> => {
    const period = (name: keyof Periods<T>): Promise<T> => read({ ...filter, days: filter.periods[name] });
    const [before, after] = await Promise.all([period("before"), period("after")]);
    return { before, after };
  };
  const whole = await inBoth(async (period) => (await sumPipelines(reader, period, [], OVERALL_MEASURES))[0]);
  const all = { before: overallTally(whole.before, whole.before), after: overallTally(whole.after, whole.after) };

  const groupsOf = async (read: (period: RollupFilter) => Promise<[string, OverallSums][]>): Promise<Group[]> => {
    const { before, after } = await inBoth(async (period) => new Map(await read(period)));
    return [...new Set([...before.keys(), ...after.keys()])].map((value) => ({
      value,
      before: overallTally(before.get(value), whole.before),
      after: overallTally(after.get(value), whole.after),
    }));
  };
  const label = async (by: (typeof LABELS)[number]): Promise<Dimension> => {
    const groups = await groupsOf(async (period) =>
      (await sumPipelines(reader, period, [by], OVERALL_MEASURES)).map((row) => [row[by], row]),
    );
    // A conversation is credited to every agent that took part in it.
    const overlapping = (["before", "after"] as const).some(
      (period) => groups.reduce((sum, group) => sum + group[period].count, 0) > all[period].count,
    );
    return { kind: by, by, groups, overlapping };
  };
  const metadata = async (by: string): Promise<Dimension> => {
    const names = await namesOf(reader, filter.projectKey, `metadata.${by}`, MAX_TAG_VALUES);
    const values = new Map(names.map(({ name }) => [tagFragment(by, name), name]));
    const groups = await groupsOf(async (period) =>
      (await sumOverallByTag(reader, period, [...values.keys()])).map((row) => [values.get(row.slice) ?? "", row]),
    );
    return { kind: "metadata", by, groups };
  };
  return { all, dimensions: () => Promise.all([...LABELS.map(label), ...metadataKeys.map(metadata)]) };
}
