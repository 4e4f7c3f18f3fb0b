import { z } from "zod";
import { timeRange } from "../../core/days.ts";
import { chanceAfterSkips } from "../../core/evaluators/sampling.ts";
import { groupBy } from "../../core/group-by.ts";
import { answersByKey } from "../../store/answers.ts";
import { type Drawn, drawsIn, evaluationsOf, saveEvaluations } from "../../store/evaluators/evaluations.ts";
import type { Job, NewJob } from "../../store/jobs/types.ts";
import { projectByKey } from "../../store/projects.ts";
import { sealOf } from "../../store/retention.ts";
import { sumScores } from "../../store/rollups.ts";
import type { AnswerRow } from "../../store/schema/conversations.ts";
import type { EvaluationRow } from "../../store/schema/evaluations.ts";
import type { Tx } from "../../store/store.ts";
import { changeScores } from "../change-scores.ts";
import { type App, writeProject } from "../context.ts";

export const REWEIGH_JOB = "reweigh-day";
const PER_WRITE = 100;
const SOON_MS = 2000;
/** A busy day is reweighed less often: each of its scores buys this much delay. */
const DELAY_PER_SCORE_MS = 200;
const LONGEST_DELAY_MS = 3_600_000;

const reweighing = z.object({ evaluatorId: z.string(), day: z.string() });
type Reweighing = z.output<typeof reweighing>;

/** Runs at the next multiple of `everyMs`, so that a stream of skips neither puts it off nor repeats it. */
function reweighJob(projectKey: number, payload: Reweighing, now: number, everyMs: number): NewJob {
  const runAt = (Math.floor(now / everyMs) + 1) * everyMs;
  return { projectKey, kind: REWEIGH_JOB, key: `${payload.evaluatorId}:${payload.day}:${runAt}`, payload, runAt };
}

/** For each day on which one of these evaluations was skipped, or had been before it was scored after all. */
export async function scheduleReweighing(
  app: App,
  tx: Tx,
  answers: readonly AnswerRow[],
  rows: readonly EvaluationRow[],
): Promise<void> {
  const days = new Map(answers.map((answer) => [answer.key, answer.day]));
  const skips = rows.filter(({ skipped, occasion }) => (skipped ? skipped !== "not_captured" : occasion === "past"));
  const jobs: NewJob[] = [];
  for (const [row] of groupBy(skips, (row) => `${row.evaluatorId}:${days.get(row.answerKey)}`).values()) {
    const { projectKey, evaluatorId, answerKey } = row as EvaluationRow;
    const day = days.get(answerKey) as string;
    const filter = { projectKey, tags: [], days: { from: day, to: day } };
    const [sums] = await sumScores(tx, filter, "all", ["day"]);
    const delay = Math.min(LONGEST_DELAY_MS, Math.max(SOON_MS, (sums?.judgedCount ?? 0) * DELAY_PER_SCORE_MS));
    jobs.push(reweighJob(projectKey, { evaluatorId, day }, app.now(), 2 ** Math.ceil(Math.log2(delay))));
  }
  await tx.enqueue(jobs);
}

function changedChances(draws: readonly Drawn[]): Drawn[] {
  return [...groupBy(draws, (draw) => draw.occasion === "not_helpful").values()].flatMap((alike) => {
    const skipped = alike.filter((draw) => draw.status === "skipped").length;
    return alike.flatMap((draw) => {
      const chance = chanceAfterSkips(draw.drawChance, alike.length, skipped);
      return draw.status === "skipped" || chance === draw.chance ? [] : { ...draw, chance };
    });
  });
}

/** Lets the answers that an evaluator judged on a day stand for those that it drew but skipped. */
export async function runReweighing(app: App, job: Job): Promise<undefined> {
  const { evaluatorId, day } = reweighing.parse(job.payload);
  const project = await projectByKey(app.store, job.projectKey);
  if (!project) return;
  const time = timeRange({ from: day, to: day }, project.settings.timeZone, app.now());
  const changes = changedChances(await drawsIn(app.store.slow, { projectKey: project.key, evaluatorId, time }));
  for (let start = 0; start < changes.length; start += PER_WRITE) {
    job.signal.throwIfAborted();
    const part = new Map(changes.slice(start, start + PER_WRITE).map((draw) => [draw.answerKey, draw]));
    await writeProject(app, project.key, async (tx) => {
      // Some of a sealed day's draws may be gone.
      if (day < ((await sealOf(tx, project.key))?.firstUnsealedDay ?? day)) return;
      const rows = (await evaluationsOf(tx, [...part.keys()])).flatMap((row) => {
        const { chance, drawChance, occasion } = part.get(row.answerKey) as Drawn;
        const same = row.evaluatorId === evaluatorId && row.drawChance === drawChance && row.occasion === occasion;
        return same ? { ...row, chance } : [];
      });
      await changeScores(tx, await answersByKey(tx, [...part.keys()]), () => saveEvaluations(tx, rows));
    });
  }
}
