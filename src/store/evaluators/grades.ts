import { sql } from "kysely";
import type { GradeRow } from "../schema/evaluators.ts";
import { isAnyOf } from "../sql.ts";
import type { Reader, Tx } from "../store.ts";

export type EvaluatorVersion = Pick<GradeRow, "projectKey" | "evaluatorId" | "version">;

/** A uniformly random choice among the answers that this version scored and that were not drawn before. */
export async function randomScoredAnswers(
  { db }: Reader,
  { projectKey, evaluatorId, version }: EvaluatorVersion,
  limit: number,
): Promise<number[]> {
  const { rows } = await sql<{ answerKey: number }>`
    select "subjectKey" as "answerKey" from scores scored
    where "projectKey" = ${projectKey} and metric = ${evaluatorId} and value is not null and version = ${version}
      and exists (select 1 from score_notes note where note."subjectKey" = scored."subjectKey" and note.metric = scored.metric)
      and not exists (select 1 from grades where grades."answerKey" = scored."subjectKey"
        and grades."evaluatorId" = ${evaluatorId} and grades.version = ${version})
    order by random() limit ${limit}`.execute(db);
  return rows.map((row) => row.answerKey);
}

/** In the order in which they are to be graded, which is random within a batch. */
export function ungraded({ db }: Reader, of: EvaluatorVersion): Promise<GradeRow[]> {
  const query = db.selectFrom("grades").selectAll();
  return query
    .where((where) => where.and(of))
    .where("grade", "is", null)
    .orderBy("drawnAt")
    .orderBy("id")
    .execute();
}

export function gradeById({ db }: Reader, projectKey: number, id: string): Promise<GradeRow | undefined> {
  return db
    .selectFrom("grades")
    .selectAll()
    .where((where) => where.and({ projectKey, id }))
    .executeTakeFirst();
}

export interface GradeWithScore {
  answerKey: number;
  grade: number;
  firstScore: number;
  chance: number;
}

export async function gradesWithScores({ db }: Reader, of: EvaluatorVersion): Promise<GradeWithScore[]> {
  const { rows } = await sql<GradeWithScore>`
    select grades."answerKey", grade, "firstValue" as "firstScore", chance from grades cross join scores
    where grades."projectKey" = ${of.projectKey} and grades."evaluatorId" = ${of.evaluatorId}
      and grades.version = ${of.version} and grade is not null
      and scores."subjectKey" = grades."answerKey" and scores.metric = grades."evaluatorId"
      and scores.version = grades.version and value is not null
    order by "gradedAt" desc, id`.execute(db);
  return rows;
}

export async function deleteGrades(
  { db, dialect }: Tx,
  answerKeys: readonly number[],
  which: "all" | "ungraded" = "all",
): Promise<void> {
  const query = db.deleteFrom("grades").where(isAnyOf(dialect, "answerKey", answerKeys));
  await (which === "all" ? query : query.where("grade", "is", null)).execute();
}
