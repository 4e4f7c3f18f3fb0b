import type { AlertCause } from "../../api/alerts.ts";
import type { CauseView, ChangesQuery } from "../../api/changes.ts";
import type { Definition } from "../../core/alerts/rule.ts";
import { daysBackIn, windowsEnding } from "../../core/alerts/windows.ts";
import { dayOf } from "../../core/days.ts";
import { explainAnswers } from "../../core/insights/changes/from-answers.ts";
import { latestAnswers } from "../../store/alerts/metrics.ts";
import type { Project } from "../../store/projects.ts";
import { countedScoresOf } from "../../store/scoring/scores.ts";
import { causeView, named, whatChanged } from "../changes/changes.ts";
import type { App } from "../context.ts";
import { metricsOf } from "../scoring/metrics.ts";
import { filterOf, windowEnd } from "./measure.ts";

const DAYS = 7;
/** Of each period: enough to tell groups apart, and quick to add up. */
const MOST_ANSWERS = 4000;
const FEW_ANSWERS = 100;
/** The metrics that follow from the scores of the window's own answers. */
const FROM_ANSWERS: readonly Definition["metric"][] = ["rules", "evaluators", "tool_failures", "not_helpful", "sql"];

/** The window against the same one on earlier days or, where those hold too little, against the answers before it. */
async function causeInWindow(
  app: App,
  project: Project,
  rule: Definition,
  query: ChangesQuery,
  now: number,
): Promise<CauseView | undefined> {
  const { slow } = app.store;
  const { timeZone, metadataKeys } = project.settings;
  const filter = filterOf(project, rule);
  const [window, ...earlier] = windowsEnding(windowEnd(rule, now), rule.windowMinutes, DAYS, daysBackIn(timeZone));
  const after = await latestAnswers(slow, { ...filter, time: window }, MOST_ANSWERS);
  const days = earlier.map((time) => latestAnswers(slow, { ...filter, time }, Math.floor(MOST_ANSWERS / DAYS)));
  let before = (await Promise.all(days)).flat();
  if (before.length < FEW_ANSWERS)
    before = await latestAnswers(slow, { ...filter, time: { start: 0, end: window.start } }, MOST_ANSWERS);
  const metrics = await metricsOf(app, app.store, project);
  const metric = metrics.find(({ id }) => id === query.metric);
  if (!metric) return undefined;
  const scores = await countedScoresOf(slow, metric.origin === "built_in" ? [] : [...before, ...after]);
  const { verdict, causes } = explainAnswers({ before, after }, scores, metric, metadataKeys);
  if (!causes[0] || !fits(rule, verdict)) return undefined;
  const range = { from: dayOf(window.start, timeZone), to: dayOf(window.end - 1, timeZone) };
  return causeView(await named(app, project, metrics, range, causes[0]), metric, query, range, dayOf(now, timeZone));
}

/** A rise is a cause only for a rule that watches for more than a fall of quality. */
function fits({ metric, condition }: Definition, verdict: string): boolean {
  const watchesRises = ["rules", "evaluators", "pipeline"].includes(metric) && condition.direction !== "below";
  return verdict === "worse" || watchesRises;
}

const shown = ({ by, value, kind, contribution, link }: CauseView, sentence: string): AlertCause => {
  return { by, value, kind, contribution, sentence, link };
};

/** The leading cause from "what changed": in the rule's window if it shows one, else today's, else the week's. */
export async function leadingCause(
  app: App,
  project: Project,
  rule: Definition,
  now: number,
): Promise<AlertCause | null> {
  const { agent, environment } = filterOf(project, rule);
  const byJudges = rule.metric === "evaluators" || Boolean(rule.sql?.includes("'evaluator'"));
  const query = { agent, environment, metric: byJudges ? "evaluators" : "rules" } as const;
  const inWindow = FROM_ANSWERS.includes(rule.metric) ? await causeInWindow(app, project, rule, query, now) : undefined;
  if (inWindow) return shown(inWindow, `Leading cause: ${inWindow.description}.`);
  const to = dayOf(now, project.settings.timeZone);
  for (const days of [1, DAYS]) {
    const metric = rule.metric === "pipeline" ? "overall" : query.metric;
    const { verdict, causes, sentence } = await whatChanged(app, project, { ...query, metric, days, to });
    if (causes[0] && fits(rule, verdict)) return shown(causes[0], sentence);
  }
  return null;
}
