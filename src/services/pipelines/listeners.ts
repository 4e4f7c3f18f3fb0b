import { UserError } from "../../core/errors.ts";
import { reversedBand } from "../../core/pipelines/status.ts";
import { answeringAgents } from "../../store/pipelines/conversations.ts";
import {
  anonymiseResults,
  byConversation,
  labelsOf,
  removeResults,
  replaceResults,
  resultsOf,
} from "../../store/pipelines/results.ts";
import type { Project } from "../../store/projects.ts";
import { providerById } from "../../store/providers.ts";
import type { ConversationRow } from "../../store/schema/conversations.ts";
import type { PipelineResultRow } from "../../store/schema/pipelines.ts";
import type { Tx } from "../../store/store.ts";
import type { Listeners } from "../hooks.ts";
import { sameRow } from "../ingest/rows.ts";
import { filingOf } from "./record.ts";
import { anyEnabled, dueTime, inSample, judgeJob } from "./schedule.ts";
import { loadSubjects } from "./subject.ts";

/** Moves the results of those conversations whose labels or agents have changed. */
async function refile(tx: Tx, project: Project, conversations: readonly ConversationRow[]): Promise<void> {
  const keys = conversations.map(({ key }) => key);
  const results = byConversation(await resultsOf(tx, keys));
  if (results.size === 0) return;
  const firstOf = (key: number): PipelineResultRow => results.get(key)?.[0] as PipelineResultRow;
  const answering = await answeringAgents(tx, [...results.keys()]);
  const joined = new Set(
    answering
      .filter((row) => !labelsOf(firstOf(row.conversationKey)).agents.includes(row.agent))
      .map((row) => row.conversationKey),
  );
  const moved = conversations.filter((conversation) => {
    if (!results.has(conversation.key)) return false;
    const first = firstOf(conversation.key);
    return joined.has(conversation.key) || !sameRow(filingOf(conversation, labelsOf(first).agents), first);
  });
  if (moved.length === 0) return;
  const subjects = await loadSubjects(tx, moved);
  await replaceResults(
    tx,
    project.key,
    moved.flatMap(({ key }) => results.get(key) ?? []),
    subjects.flatMap(({ conversation, agents }) =>
      (results.get(conversation.key) ?? []).map((row) => ({ ...row, ...filingOf(conversation, agents) })),
    ),
  );
}

export const pipelineListeners: Listeners = {
  async ingested(_app, tx, project, { conversations }) {
    const rows = conversations.map(({ conversation }) => conversation);
    await refile(tx, project, rows);

    const settings = project.settings.pipelines;
    if (!anyEnabled(settings)) return;
    const jobs = conversations
      .filter(({ grew, quiet }) => grew && !quiet)
      .map(({ conversation }) => conversation)
      .filter(
        ({ id, source, turnCount }) =>
          source !== "personal_chat" && turnCount > 0 && inSample(settings.samplePercent, id),
      )
      .map((row) => ({ ...judgeJob(row, { chance: settings.samplePercent / 100 }), runAt: dueTime(row, settings) }));
    await tx.enqueue(jobs);
  },

  relabelled: (_app, tx, project, { conversations }) => refile(tx, project, conversations),

  async answersMoved(_app, tx, project, { from, emptied }) {
    // The conversation that took its answers is judged anew, and they must not count twice.
    if (emptied) await removeResults(tx, project.key, [from.key]);
  },

  textErased(_app, tx, project, { conversations, cause }) {
    const keys = conversations.map(({ key }) => key);
    return cause === "personal" ? removeResults(tx, project.key, keys) : anonymiseResults(tx, keys);
  },

  async settingsChanged(_app, tx, project, { before, changes }) {
    if (!changes.pipelines) return;
    const { bands, providerId } = project.settings.pipelines;
    const reversed = reversedBand(bands);
    if (reversed) {
      throw new UserError("invalid", `pipelines.bands.${reversed}: critical must not be reached before warning.`);
    }
    if (
      providerId &&
      providerId !== before.pipelines.providerId &&
      !(await providerById(tx, project.key, providerId))
    ) {
      throw new UserError("invalid", `pipelines.providerId: there is no provider ${providerId}.`);
    }
  },
};
