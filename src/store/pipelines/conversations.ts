import { sql } from "kysely";
import { matchesFilter, type RowFilter } from "../filters.ts";
import { isAnyOf } from "../sql.ts";
import type { Reader } from "../store.ts";

/** The agents of each conversation's answers. */
export function answeringAgents(
  { db, dialect }: Reader,
  conversationKeys: readonly number[],
): Promise<{ conversationKey: number; agent: string }[]> {
  return db
    .selectFrom("answers")
    .select(["conversationKey", "agent"])
    .distinct()
    .where(isAnyOf(dialect, "conversationKey", conversationKeys))
    .execute();
}

/** When the job of this kind and key will run, unless there is none or it has failed. */
export async function jobDueAt({ db }: Reader, projectKey: number, kind: string, key: string): Promise<number | null> {
  const job = await db
    .selectFrom("jobs")
    .select("runAt")
    .where((where) => where.and({ projectKey, kind, key }))
    .where("failedAt", "is", null)
    .executeTakeFirst();
  return job?.runAt ?? null;
}

/** How many conversations but personal chats match, and the keys of about `size` of them, spread over the range. */
export async function sampleConversations(
  { db, dialect }: Reader,
  filter: RowFilter,
  size: number,
): Promise<{ total: number; keys: number[] }> {
  const matching = db
    .selectFrom("conversations")
    .where(matchesFilter(dialect, filter, "conversations", "startedAt"))
    .where("source", "<>", "personal_chat");
  const { total } = await matching.select(sql<number>`count(*)`.as("total")).executeTakeFirstOrThrow();
  // Keys come in strides, so they are scrambled before every n-th is taken.
  const rows = await matching
    .select("key")
    .where(sql<boolean>`key % 1000003 * 618033 % 1000003 < ${Math.ceil(1_000_003 * Math.min(1, size / (total || 1)))}`)
    .limit(2 * size)
    .execute();
  return { total, keys: rows.map((row) => row.key) };
}
