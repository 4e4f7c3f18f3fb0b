import type { ResponseOf } from "../../api/endpoint.ts";
import type { ConversationResults, PipelineResultView, postPipelineResults } from "../../api/pipelines.ts";
import { isoTime } from "../../core/days.ts";
import { found, UserError } from "../../core/errors.ts";
import { findingsOf, type PipelineReport } from "../../core/pipelines/report.ts";
import { overallOf } from "../../core/pipelines/score.ts";
import { scoreStatus } from "../../core/pipelines/status.ts";
import { conversationById } from "../../store/conversations.ts";
import { jobDueAt } from "../../store/pipelines/conversations.ts";
import { byConversation, labelsOf, notesOf, resultOf, resultsOf, runOf } from "../../store/pipelines/results.ts";
import type { Project } from "../../store/projects.ts";
import type { PipelineResultRow } from "../../store/schema/pipelines.ts";
import type { Reader } from "../../store/store.ts";
import { visibleConversation } from "../browse.ts";
import { type App, writeProject } from "../context.ts";
import { maskText } from "../privacy/masking.ts";
import { recordFindings } from "./record.ts";
import { anyEnabled, inSample, JUDGE_JOB } from "./schedule.ts";
import { loadSubject } from "./subject.ts";

/** The results of each of these conversations that has any, with one of its rows for the labels. */
export async function resultViews(
  reader: Reader,
  project: Project,
  conversationKeys: readonly number[],
): Promise<Map<number, { row: PipelineResultRow; results: PipelineResultView[] }>> {
  const [rows, notes] = await Promise.all([resultsOf(reader, conversationKeys), notesOf(reader, conversationKeys)]);
  const reasons = new Map(notes.map((note) => [`${note.conversationKey} ${note.pipeline}`, note.reason]));
  const viewOf = (row: PipelineResultRow): PipelineResultView => {
    const { origin, version, model, chance } = row;
    return {
      ...resultOf(row),
      status: scoreStatus(row.score, project.settings.pipelines.bands),
      flagged: row.flags !== 0,
      reason: reasons.get(`${row.conversationKey} ${row.pipeline}`) ?? null,
      turns: JSON.parse(row.turns) as number[],
      ...{ origin, version, model, chance },
      scoredAt: isoTime(row.scoredAt),
    };
  };
  return new Map(
    [...byConversation(rows)].map(([key, own]) => [
      key,
      { row: own[0] as PipelineResultRow, results: own.map(viewOf) },
    ]),
  );
}

/** Stores what a user's own detectors found. */
export function receiveReport(
  app: App,
  projectKey: number,
  id: string,
  report: PipelineReport,
): Promise<ResponseOf<typeof postPipelineResults>> {
  return writeProject(app, projectKey, async (tx, project) => {
    const conversation = found(await conversationById(tx, projectKey, id), `conversation ${id}`);
    if (conversation.source === "personal_chat") {
      throw new UserError("unprocessable", `${id} is a personal chat, which takes no pipeline results.`);
    }
    const subject = await loadSubject(tx, conversation);
    const { turnCount } = subject.counted;
    for (const [pipeline, { turns = [] }] of Object.entries(report)) {
      const beyond = turns.find((turn) => turn > turnCount);
      if (beyond)
        throw new UserError("invalid", `${pipeline}.turns: ${id} has no turn ${beyond}; it has ${turnCount}.`);
    }
    const findings = findingsOf(report, subject.counted);
    for (const finding of findings) finding.reason &&= await maskText(app, project, finding.reason);
    await recordFindings(tx, project, [{ ...subject, findings, origin: "api", model: null, chance: 1 }], app.now());
    // A key that may only send must not read the other pipelines' reasons.
    const stored = (await resultViews(tx, project, [conversation.key])).get(conversation.key)?.results ?? [];
    return { id, agents: subject.agents, results: stored.filter(({ pipeline }) => pipeline in report) };
  });
}

function whyNotJudged(project: Project, id: string): string {
  const { pipelines } = project.settings;
  if (!anyEnabled(pipelines)) return "The pipelines are switched off.";
  if (!inSample(pipelines.samplePercent, id)) return `It was not drawn for the sample of ${pipelines.samplePercent}%.`;
  return "It was imported, came before the pipelines were switched on, or has nothing for them to judge.";
}

export async function readResults({ store }: App, project: Project, id: string): Promise<ConversationResults> {
  const { key } = await visibleConversation(store, project, id);
  // The job first: once it is gone, its results are there.
  const dueAt = await jobDueAt(store, project.key, JUDGE_JOB, String(key));
  const run = await runOf(store, key);
  const { row, results = [] } = (await resultViews(store, project, [key])).get(key) ?? {};
  return {
    id,
    overall: overallOf(results),
    agents: row ? labelsOf(row).agents : [],
    results,
    judge: {
      status: dueAt === null ? (run?.status ?? "skipped") : "pending",
      reason: dueAt !== null ? null : run ? run.problem : whyNotJudged(project, id),
      dueAt: dueAt === null ? null : isoTime(dueAt),
      tokens: run ? run.inputTokens + run.outputTokens : null,
      rawReply: run?.rawReply ?? null,
    },
  };
}
