import { z } from "zod";
import type { PastEstimate, PastRun } from "../../api/pipelines.ts";
import { timeRange } from "../../core/days.ts";
import { UserError } from "../../core/errors.ts";
import { estimateTokens } from "../../core/judging/tokens.ts";
import { conversationsByKey, pageOfConversations } from "../../store/conversations.ts";
import type { Job, JobOutcome } from "../../store/jobs/types.ts";
import { sampleConversations } from "../../store/pipelines/conversations.ts";
import { type Project, projectByKey } from "../../store/projects.ts";
import { type App, writeProject } from "../context.ts";
import { pickProvider } from "../models/pick.ts";
import { missingPipelines, requestFor } from "./judge.ts";
import { anyEnabled, inSample, judgeJob } from "./schedule.ts";
import { loadSubjects } from "./subject.ts";

export const PAST_JOB = "judge-past-conversations";
const ESTIMATE_SAMPLE = 200;
const READ_AT_ONCE = 20;
const JOBS_PER_WRITE = 500;
/** Live conversations go first. */
const PAST_PRIORITY = 10;

const pastWork = z.object({
  agent: z.string().optional(),
  environment: z.string().optional(),
  time: z.object({ start: z.number(), end: z.number() }),
  samplePercent: z.number(),
  redoBefore: z.number().optional(),
  cursor: z.string().optional(),
});

function workOf(project: Project, run: PastRun, now: number): z.output<typeof pastWork> {
  const { pipelines, timeZone } = project.settings;
  if (!anyEnabled(pipelines)) throw new UserError("conflict", "No pipeline is switched on. Switch one on first.");
  return {
    agent: run.agent,
    environment: run.environment,
    time: timeRange(run, timeZone, now),
    samplePercent: run.samplePercent ?? pipelines.samplePercent,
    redoBefore: run.again ? now : undefined,
  };
}

/** Builds the very requests for all conversations in range, or for a sample of them where they are many. */
export async function estimatePast(app: App, project: Project, run: PastRun): Promise<PastEstimate> {
  const { slow } = app.store;
  const work = workOf(project, run, app.now());
  const { total, keys } = await sampleConversations(
    slow,
    { ...work, projectKey: project.key, tags: [] },
    ESTIMATE_SAMPLE,
  );
  const exact = keys.length >= total;
  let conversations = 0;
  let tokens = 0;
  for (let first = 0; first < keys.length; first += READ_AT_ONCE) {
    const rows = await conversationsByKey(slow, keys.slice(first, first + READ_AT_ONCE));
    const subjects = await loadSubjects(slow, exact ? rows.filter(({ id }) => inSample(work.samplePercent, id)) : rows);
    const missing = await missingPipelines(slow, project, subjects, work.redoBefore);
    for (const [index, subject] of subjects.entries()) {
      const pipelines = missing[index] ?? [];
      if (pipelines.length === 0) continue;
      conversations += 1;
      tokens += estimateTokens(requestFor(project, subject, pipelines));
    }
  }
  const scale = exact ? 1 : ((total / Math.max(1, keys.length)) * work.samplePercent) / 100;
  return { conversations: Math.round(conversations * scale), tokens: Math.round(tokens * scale), exact };
}

export function startPast(app: App, projectKey: number, run: PastRun): Promise<void> {
  return writeProject(app, projectKey, async (tx, project) => {
    const payload = workOf(project, run, app.now());
    if (!(await pickProvider(tx, projectKey, project.settings.pipelines))) {
      throw new UserError("conflict", "There is no model provider. Add or choose one under Settings, Providers.");
    }
    const key = JSON.stringify([payload.agent, payload.environment, payload.time]);
    await tx.enqueue([{ projectKey, kind: PAST_JOB, key, payload }]);
  });
}

/** Hands one page of conversations to the judge, newest first. */
export async function runPast(app: App, job: Job): Promise<JobOutcome | undefined> {
  const work = pastWork.parse(job.payload);
  const project = await projectByKey(app.store, job.projectKey);
  if (!project || !anyEnabled(project.settings.pipelines)) return undefined;
  const { samplePercent, redoBefore, cursor } = work;
  const filter = { ...work, projectKey: project.key, tags: [] };
  const page = await pageOfConversations(app.store.slow, filter, { limit: JOBS_PER_WRITE, cursor });
  const jobs = page.items
    .filter(({ id, turnCount }) => turnCount > 0 && inSample(samplePercent, id))
    .map((row) => ({ ...judgeJob(row, { chance: samplePercent / 100, redoBefore }), priority: PAST_PRIORITY }));
  await app.store.write(project.key, (tx) => tx.enqueue(jobs));
  return page.nextCursor ? { retryAt: app.now(), payload: { ...work, cursor: page.nextCursor } } : undefined;
}
