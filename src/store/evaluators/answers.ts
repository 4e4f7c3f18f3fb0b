import { sql } from "kysely";
import type { TimeRange } from "../../core/days.ts";
import type { AnswerRow } from "../schema/conversations.ts";
import { isAnyOf, isBefore } from "../sql.ts";
import type { Reader } from "../store.ts";

/** The answers that come just before this one in its conversation. */
export function answersBefore({ db }: Reader, answer: AnswerRow, limit: number): Promise<AnswerRow[]> {
  return db
    .selectFrom("answers")
    .selectAll()
    .where("conversationKey", "=", answer.conversationKey)
    .where("position", "<", answer.position)
    .where("position", ">=", answer.position - limit)
    .execute();
}

/** The checksum of what a judge reads of each answer; see core/conversation/fingerprint.ts. */
export async function textChecksums({ db, dialect }: Reader, keys: readonly number[]): Promise<Map<number, number>> {
  const query = db.selectFrom("turns").select(["answerKey", "fingerprint"]);
  const rows = await query.where(isAnyOf(dialect, "answerKey", keys)).execute();
  return new Map(rows.map((row) => [row.answerKey, (JSON.parse(row.fingerprint) as { text: number }).text]));
}

export interface JudgeableFilter {
  projectKey: number;
  sources: readonly string[];
  time: TimeRange;
  agent?: string;
}

function judgeable({ db, dialect }: Reader, { projectKey, sources, time, agent }: JudgeableFilter) {
  const query = db
    .selectFrom("answers")
    .where("projectKey", "=", projectKey)
    .where("at", ">=", time.start)
    .where("at", "<", time.end)
    .where("conversationId", "is not", null)
    .where(isAnyOf(dialect, "source", sources));
  return agent === undefined ? query : query.where("agent", "=", agent);
}

/** Answers that still have their text, newest first, going on from the time and key in `after`. */
export function judgeableAnswers(
  reader: Reader,
  filter: JudgeableFilter,
  limit: number,
  after?: readonly [number, number],
): Promise<AnswerRow[]> {
  const query = judgeable(reader, filter).selectAll();
  return (after ? query.where(isBefore("at", "key", after)) : query)
    .orderBy(sql`at desc, key desc`)
    .limit(limit)
    .execute();
}

export async function countJudgeableAnswers(reader: Reader, filter: JudgeableFilter): Promise<number> {
  return (await judgeable(reader, filter).select(sql<number>`count(*)`.as("count")).executeTakeFirstOrThrow()).count;
}
