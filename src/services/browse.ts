import type { Answer, AnswerFilterQuery, AnswerSummary } from "../api/answers.ts";
import type { FilterQuery, Page, PageQuery } from "../api/common.ts";
import type { ConversationSummary, ConversationView } from "../api/conversations.ts";
import { isoTime } from "../core/days.ts";
import { found } from "../core/errors.ts";
import { answerById, answerByMessageId, answersOf, pageOfAnswers } from "../store/answers.ts";
import {
  conversationById,
  conversationByKey,
  detailsOf,
  type ListedConversation,
  pageOfConversations,
  transcriptOf,
} from "../store/conversations.ts";
import { rowFilter } from "../store/filters.ts";
import { mapPage } from "../store/paging.ts";
import type { Project } from "../store/projects.ts";
import type { AnswerRow, ConversationRow } from "../store/schema/conversations.ts";
import type { Reader } from "../store/store.ts";
import { answerViews, spokenMessages, summaryOf } from "./answer-views.ts";
import type { App } from "./context.ts";
import { loadEvaluationViews } from "./evaluators/views.ts";
import { drawableOf } from "./scoring/draw.ts";

/** Finds an answer by its id or its message's. A personal chat's is not found. */
async function visibleAnswer(reader: Reader, project: Project, id: string): Promise<AnswerRow> {
  const answer = (await answerById(reader, project.key, id)) ?? (await answerByMessageId(reader, project.key, id));
  return found(answer?.conversationId ? answer : undefined, `answer ${id}`);
}

/** A personal chat is not found. */
export async function visibleConversation(reader: Reader, project: Project, id: string): Promise<ConversationRow> {
  const conversation = await conversationById(reader, project.key, id);
  return found(conversation?.source === "personal_chat" ? undefined : conversation, `conversation ${id}`);
}

export async function readAnswer({ store }: App, project: Project, id: string): Promise<Answer> {
  const answer = await visibleAnswer(store, project, id);
  const conversation = found(await conversationByKey(store, answer.conversationKey), `answer ${id}`);
  return found((await answerViews(store, project, conversation, [answer]))[0], `answer ${id}`);
}

export async function findAnswers(
  app: App,
  project: Project,
  query: AnswerFilterQuery & PageQuery,
): Promise<Page<AnswerSummary>> {
  return mapPage(await pageOfAnswers(app.store.slow, project, query, app.now()), summaryOf);
}

function conversationSummary(row: ListedConversation): ConversationSummary {
  const { id, agent, environment, channel, source, userId } = row;
  return {
    ...{ id, agent, environment, channel, source, userId },
    startedAt: isoTime(row.startedAt),
    ended: row.ended === 1,
    answers: row.turnCount,
    unanswered: row.unanswered === 1,
  };
}

export async function readConversation({ store }: App, project: Project, id: string): Promise<ConversationView> {
  const row = await visibleConversation(store, project, id);
  const {
    teamId = null,
    automationId = null,
    incidentId = null,
    url = null,
    facts = null,
    metadata = {},
  } = detailsOf(row);
  const { opening, trailing } = transcriptOf(row, []);
  const answers = await answersOf(store, row.key);
  const turns = await answerViews(store, project, row, answers);
  const evaluationsOf = await loadEvaluationViews(store, project, "conversation", [row.key]);
  return {
    ...conversationSummary(row),
    ...{ teamId, automationId, incidentId, url, facts, metadata },
    opening: spokenMessages(opening),
    turns,
    evaluations: evaluationsOf({
      ...drawableOf(row),
      captured: turns.some((turn) => turn.captured),
      quiet: answers.every((answer) => answer.quiet),
    }),
    trailing: spokenMessages(trailing),
  };
}

export async function findConversations(
  app: App,
  project: Project,
  query: FilterQuery & PageQuery & { userId?: string; unanswered?: boolean },
): Promise<Page<ConversationSummary>> {
  const filter = { ...rowFilter(project, query, app.now()), userId: query.userId, unanswered: query.unanswered };
  return mapPage(await pageOfConversations(app.store.slow, filter, query), conversationSummary);
}
