import { DAY_MS } from "../../core/days.ts";
import { type PipelineScope, rollupCells, scopeKey } from "../../core/pipelines/rollup.ts";
import { PIPELINE_MEASURES } from "../../core/pipelines/sums.ts";
import type { PipelineResultRow } from "../schema/pipelines.ts";
import type { Reader, Tx } from "../store.ts";
import { flagRows } from "./flagged.ts";
import { byConversation, entriesOf } from "./results.ts";
import { addCells } from "./rollups.ts";

/** Adding up in another order differs by far less. */
const DRIFT = 1e-6;
const DERIVED = ["daily_pipelines", "daily_rubric", "pipeline_flags"] as const;

function resultsOfDay({ db }: Reader, projectKey: number, day: string): Promise<PipelineResultRow[]> {
  // The index is by time, and this span holds the day in any time zone.
  return db
    .selectFrom("pipeline_results")
    .selectAll()
    .where((where) => where.and({ projectKey, day }))
    .where("at", ">=", Date.parse(day) - DAY_MS)
    .where("at", "<", Date.parse(day) + 2 * DAY_MS)
    .execute();
}

function countDifferent<Row, Measure extends keyof Row>(
  expected: readonly Row[],
  stored: readonly Row[],
  keyOf: (row: Row) => string,
  measures: readonly Measure[],
): number {
  const [want, have] = [expected, stored].map((rows) => new Map(rows.map((row) => [keyOf(row), row])));
  const keys = new Set([...expected, ...stored].map(keyOf));
  const differs = (key: string, measure: Measure): boolean =>
    Math.abs(Number(want?.get(key)?.[measure] ?? 0) - Number(have?.get(key)?.[measure] ?? 0)) > DRIFT;
  return [...keys].filter((key) => measures.some((measure) => differs(key, measure))).length;
}

/**
 * How many of a day's rollup rows and rows of the flagged list differ from a recount of its results. Outside a write,
 * a result that is stored meanwhile can show as a difference.
 */
export async function checkPipelineRollups(reader: Reader, projectKey: number, day: string): Promise<number> {
  const { db } = reader;
  const results = await resultsOfDay(reader, projectKey, day);
  const { sums, rubric } = rollupCells(entriesOf(results, 1));
  const ofDay = { projectKey, day };
  const storedSums = await db
    .selectFrom("daily_pipelines")
    .selectAll()
    .where((row) => row.and(ofDay))
    .execute();
  const storedRubric = await db
    .selectFrom("daily_rubric")
    .selectAll()
    .where((row) => row.and(ofDay))
    .execute();
  const storedFlags = await db
    .selectFrom("pipeline_flags")
    .selectAll()
    .where((row) => row.and(ofDay))
    .execute();
  const keyWith = (scope: Omit<PipelineScope, "slice">, ...more: (string | number)[]): string =>
    scopeKey({ ...scope, slice: more.join("\0") });
  return (
    countDifferent(sums, storedSums, scopeKey, PIPELINE_MEASURES) +
    countDifferent(rubric, storedRubric, (row) => keyWith(row, row.slice, row.dimension), ["count", "sum"]) +
    countDifferent(
      [...byConversation(results).values()].flatMap(flagRows),
      storedFlags,
      (row) => keyWith(row, row.conversationKey, row.rank, row.age),
      ["flags"],
    )
  );
}

/** Makes a day's rollups and flagged list again from its results. */
export async function repairPipelineRollups(tx: Tx, projectKey: number, day: string): Promise<void> {
  const results = await resultsOfDay(tx, projectKey, day);
  for (const table of DERIVED) {
    await tx.db.deleteFrom(table).where("projectKey", "=", projectKey).where("day", "=", day).execute();
  }
  await addCells(tx, projectKey, rollupCells(entriesOf(results, 1)));
  await tx.insertMany("pipeline_flags", [...byConversation(results).values()].flatMap(flagRows), {
    key: ["projectKey", "agent", "rank", "age", "conversationKey"],
    action: "replace",
  });
}
