import type { CauseView, Changes, ChangesQuery } from "../../api/changes.ts";
import { addDays, type DayRange, dayOf, lengthInDays } from "../../core/days.ts";
import { explainChange } from "../../core/insights/changes/causes.ts";
import { describeCause, labelOf, type NamedCause, sentenceOf } from "../../core/insights/changes/sentence.ts";
import { differenceOf, meanOf } from "../../core/insights/changes/tally.ts";
import type { Cause } from "../../core/insights/changes/types.ts";
import { firstSeen } from "../../store/changes.ts";
import { evaluatorById } from "../../store/evaluators/evaluators.ts";
import { rollupFilter } from "../../store/filters.ts";
import type { Project } from "../../store/projects.ts";
import type { App } from "../context.ts";
import { answerScores } from "./answer-scores.ts";
import { overallScores } from "./overall-scores.ts";

const DEFAULT_DAYS = 7;

export async function named({ store }: App, project: Project, range: DayRange, cause: Cause): Promise<NamedCause> {
  const { dimension, by, value } = cause;
  if (dimension === "scorer") {
    const evaluator = await evaluatorById(store, project.key, value.slice(0, value.indexOf("@")));
    return { ...cause, label: labelOf(cause, evaluator?.name), since: null };
  }
  const firstAt = await firstSeen(store, project.key, dimension === "metadata" ? `metadata.${by}` : by, value);
  const day = firstAt === undefined ? null : dayOf(firstAt, project.settings.timeZone);
  return { ...cause, label: labelOf(cause), since: day !== null && day >= range.from ? day : null };
}

function answersLink(query: ChangesQuery, { from, to }: DayRange, cause: Cause): string {
  const search = new URLSearchParams({ from, to });
  for (const name of ["agent", "environment", "source"] as const) if (query[name]) search.set(name, query[name]);
  for (const [key, value] of Object.entries(query.metadata ?? {})) search.set(`metadata[${key}]`, value);
  if (cause.dimension !== "scorer") {
    search.set(cause.dimension === "metadata" ? `metadata[${cause.by}]` : cause.by, cause.value);
  }
  return `/answers?${search}`;
}

export function causeView(cause: NamedCause, query: ChangesQuery, linked: DayRange, today: string): CauseView {
  const { dimension: _dimension, ...shown } = cause;
  return { ...shown, description: describeCause(cause, query.metric, today), link: answersLink(query, linked, cause) };
}

/** Whether a score changed against the period of the same length just before, and why. */
export async function whatChanged(app: App, project: Project, query: ChangesQuery): Promise<Changes> {
  const { metric } = query;
  const { timeZone, metadataKeys } = project.settings;
  const { days: range, ...labels } = rollupFilter(project, query, app.now(), DEFAULT_DAYS);
  const previous = { from: addDays(range.from, -lengthInDays(range)), to: addDays(range.from, -1) };
  const filter = { ...labels, periods: { before: previous, after: range } };
  const { all, dimensions } = await (metric === "overall"
    ? overallScores(app.store.slow, filter, metadataKeys)
    : answerScores(app.store.slow, filter, metric, metadataKeys));

  const difference = differenceOf(all);
  const changed = difference.verdict === "worse" || difference.verdict === "better";
  const { causes: found, splits } = changed ? explainChange(all, await dimensions()) : { causes: [], splits: [] };
  const causes = await Promise.all(found.map((cause) => named(app, project, range, cause)));
  const today = dayOf(app.now(), timeZone);
  // A group that has gone has answers in the earlier period alone.
  const view = (cause: NamedCause): CauseView =>
    causeView(cause, query, cause.after.count > 0 ? range : previous, today);
  return {
    metric,
    ...difference,
    sentence: sentenceOf({ ...difference, metric, range, today, causes }),
    range: { ...range, timeZone },
    previousRange: { ...previous, timeZone },
    before: { mean: meanOf(all.before), count: all.before.count },
    after: { mean: meanOf(all.after), count: all.after.count },
    causes: causes.map(view),
    splits,
  };
}
