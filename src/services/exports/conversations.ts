import { isAgentMessage, joinTurns } from "../../core/conversation/turns.ts";
import type { Turn } from "../../core/conversation/types.ts";
import { groupBy } from "../../core/group-by.ts";
import { writeRecord } from "../../formats/chat/write.ts";
import { answersOfEach } from "../../store/answers.ts";
import {
  conversationsById,
  detailsOf,
  pageOfConversations,
  type StoredTurn,
  transcriptOf,
  turnsOf,
} from "../../store/conversations.ts";
import type { RowFilter } from "../../store/filters.ts";
import type { ConversationRow } from "../../store/schema/conversations.ts";
import type { App } from "../context.ts";
import { everyPage } from "./tables.ts";

const CONVERSATIONS_PER_PAGE = 100;

/** The turn with the rating that the answer has now, which may have been given or taken back since it was sent. */
function withRating({ turn, answer }: StoredTurn): Turn {
  if ((turn.rating ?? null) === answer.rating) return turn;
  for (const message of turn.messages) message.rating = undefined;
  const last = turn.messages.findLast(isAgentMessage);
  if (last) last.rating = answer.rating ?? undefined;
  return turn;
}

function recordOf(row: ConversationRow, turns: readonly StoredTurn[] = []): string {
  const { id, agent, environment, channel, source, startedAt } = row;
  const fields = {
    id,
    agent,
    environment,
    channel,
    source,
    userId: row.userId ?? undefined,
    startedAt,
    ended: row.ended === 1,
  };
  const { startAhead: _startAhead, sentNames, ...details } = detailsOf(row);
  return `${writeRecord({ ...fields, ...sentNames, ...details, messages: joinTurns(transcriptOf(row, turns.map(withRating))) })}\n`;
}

/** Native records, newest first. Personal chats have no text to give, and are left out. */
export async function* writeConversations({ store: { slow } }: App, filter: RowFilter): AsyncGenerator<string> {
  for await (const listed of everyPage(CONVERSATIONS_PER_PAGE, (page) => pageOfConversations(slow, filter, page))) {
    const rows = await conversationsById(
      slow,
      filter.projectKey,
      listed.map(({ id }) => id),
    );
    const answers = await answersOfEach(
      slow,
      rows.map(({ key }) => key),
    );
    const turns = groupBy(await turnsOf(slow, answers), ({ answer }) => answer.conversationKey);
    rows.sort((a, b) => b.startedAt - a.startedAt || b.key - a.key);
    yield rows.map((row) => recordOf(row, turns.get(row.key))).join("");
  }
}
