import type { JudgeRequest } from "../../core/judging/types.ts";
import { findingsOf, type PipelineReport } from "../../core/pipelines/report.ts";
import { applicablePipelines, pipelineRequest, pipelineVersion } from "../../core/pipelines/request.ts";
import type { PipelineKey } from "../../core/pipelines/types.ts";
import { conversationByKey, conversationsByKey, detailsOf } from "../../store/conversations.ts";
import type { Job, JobOutcome } from "../../store/jobs/types.ts";
import { notesOf, resultsOf, saveRuns } from "../../store/pipelines/results.ts";
import { type Project, projectByKey } from "../../store/projects.ts";
import type { ConversationRow } from "../../store/schema/conversations.ts";
import type { PipelineRunRow } from "../../store/schema/pipelines.ts";
import type { Reader, Tx } from "../../store/store.ts";
import { Batcher } from "../batcher.ts";
import { type App, perApp } from "../context.ts";
import { type JudgeOutcome, judge } from "../models/call.ts";
import { recordFindings, type Submission } from "./record.ts";
import { anyEnabled, dueTime, judging } from "./schedule.ts";
import { loadSubject, loadSubjects, type Subject } from "./subject.ts";

const MAX_RAW_REPLY = 20_000;

/** The pipelines that are on, apply, and have no result yet for each conversation as it now stands. */
export async function missingPipelines(
  reader: Reader,
  project: Project,
  subjects: readonly Subject[],
  redoBefore = 0,
): Promise<PipelineKey[][]> {
  const keys = subjects.map(({ conversation }) => conversation.key);
  const [results, notes] = await Promise.all([resultsOf(reader, keys), notesOf(reader, keys)]);
  const digests = new Map(notes.map((note) => [`${note.conversationKey} ${note.pipeline}`, note.digest]));
  for (const { conversationKey, pipeline, origin, scoredAt } of results) {
    if (origin !== "api" && scoredAt < redoBefore) digests.delete(`${conversationKey} ${pipeline}`);
  }
  return subjects.map(({ conversation, transcript, digest }) =>
    applicablePipelines(project.settings.pipelines.enabled, transcript).filter(
      (pipeline) => digests.get(`${conversation.key} ${pipeline}`) !== digest,
    ),
  );
}

export function requestFor(
  project: Project,
  { conversation, transcript }: Subject,
  pipelines: readonly PipelineKey[],
): JudgeRequest<PipelineReport> {
  return pipelineRequest(
    pipelines,
    project.settings.pipelines.rubricDimensions,
    transcript,
    detailsOf(conversation).facts,
  );
}

/** What came of asking the judge about `subject`, with the settings of `asked`. */
interface Answered {
  subject: Subject;
  asked: Project;
  chance: number;
  outcome: Exclude<JudgeOutcome<PipelineReport>, { status: "wait" }>;
}

function runRow({ subject: { conversation }, outcome }: Answered, now: number): PipelineRunRow {
  const called = outcome.status === "ok" || outcome.status === "failed" ? outcome : undefined;
  return {
    projectKey: conversation.projectKey,
    conversationKey: conversation.key,
    status: outcome.status === "ok" ? "scored" : called ? "failed" : "skipped",
    problem: outcome.status === "ok" ? null : outcome.error,
    rawReply: called?.raw.at(-1)?.slice(0, MAX_RAW_REPLY) ?? null,
    inputTokens: called?.tokens.inputTokens ?? 0,
    outputTokens: called?.tokens.outputTokens ?? 0,
    ranAt: now,
  };
}

/** Gives each conversation's row if it grew during its call, which voids the verdict. */
async function storeAnswers(
  app: App,
  tx: Tx,
  project: Project,
  answers: Answered[],
): Promise<(ConversationRow | undefined)[]> {
  const rows = await conversationsByKey(
    tx,
    answers.map(({ subject }) => subject.conversation.key),
  );
  const present = await loadSubjects(
    tx,
    rows.filter((row) => row.source !== "personal_chat"),
  );
  const subjects = new Map(present.map((subject) => [subject.conversation.key, subject]));
  // A detector may have sent its own result during the call.
  const [results, notes] = [await resultsOf(tx, [...subjects.keys()]), await notesOf(tx, [...subjects.keys()])];
  const detected = new Set(
    results.flatMap((row) => (row.origin === "api" ? `${row.conversationKey} ${row.pipeline}` : [])),
  );
  const kept = new Set(
    notes
      .filter((note) => note.digest === subjects.get(note.conversationKey)?.digest)
      .map((note) => `${note.conversationKey} ${note.pipeline}`)
      .filter((key) => detected.has(key)),
  );

  const runs = new Map<number, PipelineRunRow>();
  const submissions: Submission[] = [];
  const grown = answers.map((answer) => {
    const { outcome, asked, chance } = answer;
    const { key } = answer.subject.conversation;
    const subject = subjects.get(key);
    if (subject?.digest !== answer.subject.digest) return subject?.conversation;
    runs.set(key, runRow(answer, app.now()));
    if (outcome.status !== "ok") return undefined;
    submissions.push({
      ...subject,
      findings: findingsOf(outcome.reply, subject.counted).filter(({ pipeline }) => !kept.has(`${key} ${pipeline}`)),
      origin: "judge",
      model: outcome.model,
      chance,
      versionOf: (pipeline) => pipelineVersion(pipeline, asked.settings.pipelines.rubricDimensions),
    });
    return undefined;
  });
  await recordFindings(tx, project, submissions, app.now());
  await saveRuns(tx, [...runs.values()]);
  return grown;
}

const writerOf = perApp(
  (app) =>
    new Batcher(app, { apply: storeAnswers, sizeOf: ({ subject }) => 5 + subject.counted.turnCount, maxSize: 400 }),
);

/** Judges one conversation, with one call for all the pipelines that it lacks. */
export async function judgeConversation(app: App, job: Job): Promise<JobOutcome | undefined> {
  const { store } = app;
  const { chance, redoBefore } = judging.parse(job.payload);
  const project = await projectByKey(store, job.projectKey);
  if (!project || !anyEnabled(project.settings.pipelines)) return undefined;
  const conversation = await conversationByKey(store, Number(job.key));
  if (conversation?.projectKey !== project.key || conversation.source === "personal_chat") return undefined;
  const subject = await loadSubject(store, conversation);
  const [pipelines = []] = await missingPipelines(store, project, [subject], redoBefore);
  if (pipelines.length === 0) return undefined;

  const settings = project.settings.pipelines;
  const outcome = await judge(app, project, requestFor(project, subject, pipelines), {
    purpose: "pipeline",
    sampled: true,
    providerId: settings.providerId,
    model: settings.model,
    signal: job.signal,
  });
  if (outcome.status === "wait") return { retryAt: outcome.retryAt };
  const grown = await writerOf(app).add(project.key, { subject, asked: project, chance, outcome });
  if (grown) return { scheduleAt: dueTime(grown, settings) };
  // A failed job is listed for managers and outlives an erasure, so what a provider said stays with the conversation.
  return outcome.status === "failed"
    ? { failed: "The judge gave no verdict. The conversation's page says why." }
    : undefined;
}
