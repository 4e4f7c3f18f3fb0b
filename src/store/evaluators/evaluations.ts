import { type Expression, type SqlBool, sql } from "kysely";
import type { TimeRange } from "../../core/days.ts";
import type { EvaluationRow } from "../schema/evaluations.ts";
import { isAnyOf } from "../sql.ts";
import type { Reader, Tx } from "../store.ts";

export function evaluationsOf({ db, dialect }: Reader, answerKeys: readonly number[]): Promise<EvaluationRow[]> {
  return db
    .selectFrom("evaluations")
    .selectAll()
    .where(isAnyOf(dialect, "answerKey", answerKeys))
    .execute();
}

/** Rows that have or had a score may be saved only inside `changeScores`. */
export function saveEvaluations(tx: Tx, rows: readonly EvaluationRow[]): Promise<void> {
  return tx.insertMany("evaluations", rows, { key: ["answerKey", "evaluatorId"], action: "replace" });
}

/** Keeps the scores of these answers, and nothing that may quote them. What has no score yet will never get one. */
export async function eraseEvaluationText({ db, dialect }: Tx, answerKeys: readonly number[]): Promise<void> {
  const ofAnswers = isAnyOf(dialect, "answerKey", answerKeys);
  await db.deleteFrom("evaluations").where(ofAnswers).where("score", "is", null).execute();
  await db.updateTable("evaluations").set({ reason: null, replies: null }).where(ofAnswers).execute();
}

export function countEvaluations(
  { db }: Reader,
  projectKey: number,
  evaluatorId: string,
  status: EvaluationRow["status"],
): Promise<{ count: number }> {
  return db
    .selectFrom("evaluations")
    .select(sql<number>`count(*)`.as("count"))
    .where((where) => where.and({ projectKey, evaluatorId, status }))
    .executeTakeFirstOrThrow();
}

export interface EvaluatorPeriod {
  projectKey: number;
  evaluatorId: string;
  time: TimeRange;
}

const inPeriod = ({ projectKey, evaluatorId, time }: EvaluatorPeriod): Expression<SqlBool> =>
  sql`answers."projectKey" = ${projectKey} and answers.at >= ${time.start} and answers.at < ${time.end}
    and evaluations."answerKey" = answers.key and evaluations."evaluatorId" = ${evaluatorId}`;

export type Drawn = Pick<EvaluationRow, "answerKey" | "status" | "chance" | "drawChance" | "occasion">;

/** The draws among a period's answers, but for those that had no text to judge. */
export async function drawsIn({ db }: Reader, period: EvaluatorPeriod): Promise<Drawn[]> {
  const { rows } = await sql<Drawn>`
    select "answerKey", status, chance, "drawChance", occasion from answers cross join evaluations
    where ${inPeriod(period)} and (skipped is null or skipped <> 'not_captured')`.execute(db);
  return rows;
}
