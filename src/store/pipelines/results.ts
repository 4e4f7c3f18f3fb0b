import { groupBy } from "../../core/group-by.ts";
import { type Entry, rollupCells } from "../../core/pipelines/rollup.ts";
import { flagsIn } from "../../core/pipelines/score.ts";
import { type Labels, PIPELINE_KEYS, type Result } from "../../core/pipelines/types.ts";
import type { PipelineNoteRow, PipelineResultRow, PipelineRunRow } from "../schema/pipelines.ts";
import { isAnyOf } from "../sql.ts";
import type { Reader, Tx } from "../store.ts";
import { flagRows } from "./flagged.ts";
import { addCells } from "./rollups.ts";

type ByConversation = "pipeline_results" | "pipeline_notes" | "pipeline_runs" | "pipeline_flags";

export function resultOf({ pipeline, measures, score, flags }: PipelineResultRow): Result {
  return { pipeline, measures: JSON.parse(measures), score, flags: flagsIn(flags) };
}

export function labelsOf({ day, environment, channel, source, tags, agents }: PipelineResultRow): Labels {
  return { day, environment, channel, source, tags, agents: JSON.parse(agents) as string[] };
}

/** The rows of each conversation, in the pipelines' order. */
export function byConversation(rows: readonly PipelineResultRow[]): Map<number, PipelineResultRow[]> {
  const ordered = rows.toSorted((a, b) => PIPELINE_KEYS.indexOf(a.pipeline) - PIPELINE_KEYS.indexOf(b.pipeline));
  return groupBy(ordered, (row) => row.conversationKey);
}

export function entriesOf(rows: readonly PipelineResultRow[], sign: Entry["sign"]): Entry[] {
  return [...byConversation(rows).values()].map((own) => ({
    labels: labelsOf(own[0] as PipelineResultRow),
    results: own.map(resultOf),
    sign,
  }));
}

export function resultsOf({ db, dialect }: Reader, conversationKeys: readonly number[]): Promise<PipelineResultRow[]> {
  return db
    .selectFrom("pipeline_results")
    .selectAll()
    .where(isAnyOf(dialect, "conversationKey", conversationKeys))
    .execute();
}

export function notesOf({ db, dialect }: Reader, conversationKeys: readonly number[]): Promise<PipelineNoteRow[]> {
  return db
    .selectFrom("pipeline_notes")
    .selectAll()
    .where(isAnyOf(dialect, "conversationKey", conversationKeys))
    .execute();
}

export function runOf({ db }: Reader, conversationKey: number): Promise<PipelineRunRow | undefined> {
  return db.selectFrom("pipeline_runs").selectAll().where("conversationKey", "=", conversationKey).executeTakeFirst();
}

export function saveRuns(tx: Tx, runs: readonly PipelineRunRow[]): Promise<void> {
  return tx.insertMany("pipeline_runs", runs, { key: ["conversationKey"], action: "replace" });
}

export function saveNotes(tx: Tx, notes: readonly PipelineNoteRow[]): Promise<void> {
  return tx.insertMany("pipeline_notes", notes, { key: ["conversationKey", "pipeline"], action: "replace" });
}

async function remove(tx: Tx, tables: readonly ByConversation[], conversationKeys: readonly number[]): Promise<void> {
  for (const table of tables) {
    await tx.db
      .deleteFrom(table)
      .where(isAnyOf(tx.dialect, "conversationKey", conversationKeys))
      .execute();
  }
}

/**
 * The one way in which result rows change, so that the rollups and the flagged list stay exact. `before` and `after`
 * each hold all the rows of the conversations concerned.
 */
export async function replaceResults(
  tx: Tx,
  projectKey: number,
  before: readonly PipelineResultRow[],
  after: readonly PipelineResultRow[],
): Promise<void> {
  if (before.length > 0) await remove(tx, ["pipeline_results", "pipeline_flags"], [...byConversation(before).keys()]);
  const added = entriesOf(after, 1);
  await tx.insertMany("pipeline_results", after);
  await tx.insertMany("pipeline_flags", [...byConversation(after).values()].flatMap(flagRows));
  await addCells(tx, projectKey, rollupCells([...entriesOf(before, -1), ...added]));

  // An agent that only hands over has no answer that would note its name.
  const firstAt = new Map(after.flatMap((row) => labelsOf(row).agents.map((name) => [name, row.at] as const)));
  const names = [...firstAt].map(([name, at]) => ({ projectKey, kind: "agent", name, firstAt: at }));
  await tx.insertMany("names", names, { key: ["projectKey", "kind", "name"], action: "ignore" });
}

/** Removes the conversations' results, also from the rollups. */
export async function removeResults(tx: Tx, projectKey: number, conversationKeys: readonly number[]): Promise<void> {
  await replaceResults(tx, projectKey, await resultsOf(tx, conversationKeys), []);
  await remove(tx, ["pipeline_notes", "pipeline_runs"], conversationKeys);
}

/** Removes the reasons and all that leads to the conversations. Their scores stay. */
export async function anonymiseResults(tx: Tx, conversationKeys: readonly number[]): Promise<void> {
  await remove(tx, ["pipeline_notes", "pipeline_runs", "pipeline_flags"], conversationKeys);
  await tx.db
    .updateTable("pipeline_results")
    .set({ conversationId: null })
    .where(isAnyOf(tx.dialect, "conversationKey", conversationKeys))
    .execute();
}
