import { z } from "zod";
import type { ResponseOf } from "../../api/endpoint.ts";
import type { estimatePastScoring, PastScoring } from "../../api/evaluators.ts";
import { timeRange } from "../../core/days.ts";
import { UserError } from "../../core/errors.ts";
import { seededRandom, shuffled } from "../../core/stats/random.ts";
import { countJudgeableAnswers, judgeableAnswers } from "../../store/evaluators/answers.ts";
import { evaluationsOf } from "../../store/evaluators/evaluations.ts";
import { type Evaluator, evaluatorById } from "../../store/evaluators/evaluators.ts";
import type { Job, JobOutcome } from "../../store/jobs/types.ts";
import type { Project } from "../../store/projects.ts";
import type { AnswerRow } from "../../store/schema/conversations.ts";
import type { EvaluationRow } from "../../store/schema/evaluations.ts";
import type { Reader, Tx } from "../../store/store.ts";
import { audit } from "../access/audit.ts";
import { changeScores } from "../change-scores.ts";
import { type Actor, type App, writeProject } from "../context.ts";
import { expectedTokens } from "./ask.ts";
import { requireEvaluator } from "./manage.ts";
import { drawFor, pendingEvaluation, schedule } from "./schedule.ts";
import { loadSnapshot } from "./snapshots.ts";

export const SCORE_PAST_JOB = "score-past-answers";
const ANSWERS_PER_WRITE = 200;
const WRITES_PER_RUN = 20;
/** The estimate counts among this many of the newest answers, and measures the length of a few of those. */
const COUNTED = 5000;
const MEASURED = 40;

const pastWork = z.object({
  evaluatorId: z.string(),
  percent: z.number(),
  rescore: z.boolean(),
  agent: z.string().optional(),
  time: z.object({ start: z.number(), end: z.number() }),
  after: z.tuple([z.number(), z.number()]).optional(),
});
type PastWork = z.output<typeof pastWork>;

function workOf(project: Project, evaluator: Evaluator, request: PastScoring, now: number): PastWork {
  const { samplePercent: percent = evaluator.samplePercent, rescore, agent } = request;
  const time = timeRange(request, project.settings.timeZone, now);
  return { evaluatorId: evaluator.id, percent, rescore, agent, time };
}

interface Change {
  answer: AnswerRow;
  row: EvaluationRow;
  /** It needs a call, and not just another chance. */
  judged: boolean;
  hadScore: boolean;
}

/**
 * A larger share holds all that a smaller one does, so an answer that has now had two draws had the larger chance of
 * the two.
 */
async function changesFor(
  reader: Reader,
  evaluator: Evaluator,
  work: PastWork,
  answers: readonly AnswerRow[],
  now: number,
): Promise<Change[]> {
  const keys = answers.map(({ key }) => key);
  const own = (await evaluationsOf(reader, keys)).filter((row) => row.evaluatorId === evaluator.id);
  const rows = new Map(own.map((row) => [row.answerKey, row]));
  return answers.flatMap((answer): Change | [] => {
    const row = rows.get(answer.key);
    const draw = drawFor(answer, evaluator, work.percent);
    const outdated = work.rescore && row?.status === "scored" && row.version !== String(evaluator.version);
    const missed = row?.status === "failed" || (row?.status === "skipped" && row.skipped !== "not_captured");
    if (!draw || row?.skipped === "not_captured") return [];
    const chance = Math.max(draw.chance, row?.drawChance ?? 0);
    const occasion = draw.occasion === "not_helpful" || row?.occasion === "not_helpful" ? "not_helpful" : "past";
    const hadScore = row?.status === "scored";
    if (!row || missed || outdated) {
      return { answer, row: pendingEvaluation(answer, evaluator, { chance, occasion }, now), judged: true, hadScore };
    }
    if (chance === row.drawChance) return [];
    return { answer, row: { ...row, chance, drawChance: chance }, judged: false, hadScore };
  });
}

export async function estimatePast(
  app: App,
  project: Project,
  id: string,
  request: PastScoring,
): Promise<ResponseOf<typeof estimatePastScoring>> {
  const { slow } = app.store;
  const evaluator = await requireEvaluator(app.store, project.key, id);
  const work = workOf(project, evaluator, request, app.now());
  const filter = { ...work, projectKey: project.key, sources: evaluator.sources };
  const answers = await countJudgeableAnswers(slow, filter);
  const counted = await judgeableAnswers(slow, filter, COUNTED);
  const due = (await changesFor(slow, evaluator, work, counted, app.now())).filter(({ judged }) => judged);
  // Older answers than those counted are taken to be unscored, which errs on the dear side.
  const drawnShare = counted.filter((answer) => drawFor(answer, evaluator, work.percent)).length / COUNTED;
  const toScore = due.length + Math.round(Math.max(0, answers - counted.length) * drawnShare);

  const sizes: number[] = [];
  const measured = due.length > 0 ? due.map(({ answer }) => answer) : counted;
  for (const answer of shuffled(measured, seededRandom(1)).slice(0, MEASURED)) {
    const loaded = await loadSnapshot(slow, answer);
    if (loaded) sizes.push(loaded.captured ? await expectedTokens(app, evaluator, loaded.snapshot) : 0);
  }
  const each = sizes.reduce((sum, size) => sum + size, 0) / Math.max(1, sizes.length);
  return { answers, toScore, tokens: Math.round(toScore * each) };
}

export function startPast(app: App, projectKey: number, actor: Actor, id: string, request: PastScoring): Promise<void> {
  return writeProject(app, projectKey, async (tx, project) => {
    const evaluator = await requireEvaluator(tx, projectKey, id);
    if (!evaluator.enabled) throw new UserError("conflict", `${evaluator.name} is switched off. Switch it on first.`);
    const work = workOf(project, evaluator, request, app.now());
    await tx.enqueue([{ projectKey, kind: SCORE_PAST_JOB, key: JSON.stringify(work), payload: work }]);
    await audit(tx, project, actor, "evaluator.scored_past", { id, ...request });
  });
}

/** Draws among one page of answers, and gives what is left to do. */
async function drawPage(app: App, tx: Tx, projectKey: number, work: PastWork): Promise<PastWork | undefined> {
  const evaluator = await evaluatorById(tx, projectKey, work.evaluatorId);
  if (!evaluator?.enabled) return undefined;
  const filter = { ...work, projectKey, sources: evaluator.sources };
  const answers = await judgeableAnswers(tx, filter, ANSWERS_PER_WRITE, work.after);
  const changes = await changesFor(tx, evaluator, work, answers, app.now());
  const rescored = changes.filter(({ hadScore }) => hadScore).map(({ answer }) => answer);
  const rows = changes.map(({ row }) => row);
  await changeScores(tx, rescored, () => schedule(tx, rows));
  const last = answers[ANSWERS_PER_WRITE - 1];
  return last && { ...work, after: [last.at, last.key] };
}

export async function runScorePast(app: App, job: Job): Promise<JobOutcome | undefined> {
  let work: PastWork | undefined = pastWork.parse(job.payload);
  for (let writes = 0; work && writes < WRITES_PER_RUN && !job.signal.aborted; writes++) {
    const current: PastWork = work;
    work = await writeProject(app, job.projectKey, (tx) => drawPage(app, tx, job.projectKey, current));
  }
  return work && { retryAt: app.now(), payload: work };
}
