import { flagBits, scoreOf } from "../../core/pipelines/score.ts";
import type { Finding, PipelineKey } from "../../core/pipelines/types.ts";
import { replaceResults, resultsOf, saveNotes } from "../../store/pipelines/results.ts";
import type { Project } from "../../store/projects.ts";
import type { ConversationRow } from "../../store/schema/conversations.ts";
import type { PipelineNoteRow, PipelineResultRow } from "../../store/schema/pipelines.ts";
import type { Tx } from "../../store/store.ts";
import type { Subject } from "./subject.ts";

/** Findings about one conversation, whose row was read in the transaction that stores them. */
export interface Submission
  extends Pick<Subject, "conversation" | "agents" | "digest">,
    Pick<PipelineResultRow, "origin" | "model" | "chance"> {
  findings: readonly Finding[];
  versionOf?(pipeline: PipelineKey): string;
}

// biome-ignore format: one list of columns.
type Filing = Pick<PipelineResultRow, "conversationId" | "at" | "day" | "agent" | "agents" | "environment" | "channel" | "source" | "tags">;

export function filingOf(conversation: ConversationRow, agents: readonly string[]): Filing {
  const { id, startedAt, day, agent, environment, channel, source, tags } = conversation;
  return {
    conversationId: id,
    at: startedAt,
    day,
    agent,
    agents: JSON.stringify(agents),
    environment,
    channel,
    source,
    tags,
  };
}

/** Stores findings in place of those pipelines' earlier results, flagged by the present settings. */
export async function recordFindings(
  tx: Tx,
  project: Project,
  submissions: readonly Submission[],
  now: number,
): Promise<void> {
  if (submissions.length === 0) return;
  const filings = new Map(
    submissions.map(({ conversation, agents }) => [conversation.key, filingOf(conversation, agents)]),
  );
  const before = await resultsOf(tx, [...filings.keys()]);
  const results = new Map(before.map((row) => [`${row.conversationKey} ${row.pipeline}`, row]));
  const notes = new Map<string, PipelineNoteRow>();
  for (const { conversation, agents, digest, findings, origin, model, chance, versionOf } of submissions) {
    for (const finding of findings) {
      const { pipeline } = finding;
      const key = `${conversation.key} ${pipeline}`;
      const id = { projectKey: project.key, conversationKey: conversation.key, pipeline };
      const { score, flags } = scoreOf(finding, project.settings.pipelines.flagThreshold);
      notes.set(key, { ...id, reason: finding.reason, digest });
      results.set(key, {
        ...id,
        ...filingOf(conversation, agents),
        ...{ score, origin, model, chance },
        flags: flagBits(flags),
        measures: JSON.stringify(finding.measures),
        turns: JSON.stringify(finding.turns),
        version: versionOf?.(pipeline) ?? origin,
        scoredAt: now,
      });
    }
  }
  const after = [...results.values()].map((row) => ({ ...row, ...filings.get(row.conversationKey) }));
  await replaceResults(tx, project.key, before, after);
  await saveNotes(tx, [...notes.values()]);
}
