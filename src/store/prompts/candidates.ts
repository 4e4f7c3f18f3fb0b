import { sql } from "kysely";
import type { AnswerRow } from "../schema/conversations.ts";
import type { Slot } from "../schema/prompts.ts";
import type { Reader } from "../store.ts";

export type ScoredAnswer = Pick<AnswerRow, "key" | "number" | "userId" | "model"> & { conversationId: string };

/** An agent's answers that still have their text, the most recently scored first. `judges` has one for each source. */
export async function recentlyScored(
  { db }: Reader,
  { projectKey, agent }: Slot,
  judges: readonly { source: string; evaluatorId: string }[],
  { limit, onePerConversation }: { limit: number; onePerConversation: boolean },
): Promise<ScoredAnswer[]> {
  const byItsJudge = judges.map((each) => sql`(a.source = ${each.source} and e."evaluatorId" = ${each.evaluatorId})`);
  const { rows } = await sql<ScoredAnswer>`
    select key, number, "userId", model, "conversationId" from (
      select a.key, a.number, a."userId", a.model, a."conversationId", e."updatedAt",
        row_number() over (partition by a."conversationKey" order by e."updatedAt" desc, a.key desc) as place
      from evaluations e join answers a on a.key = e."answerKey"
      where e."projectKey" = ${projectKey} and e.status = 'scored' and a.agent = ${agent}
        and a."conversationId" is not null and (${sql.join(byItsJudge, sql` or `)})
    ) scored
    ${onePerConversation ? sql`where place = 1` : sql``}
    order by "updatedAt" desc, key desc limit ${limit}`.execute(db);
  return rows;
}
