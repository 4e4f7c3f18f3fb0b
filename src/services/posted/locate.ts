import { parseAnswerId } from "../../core/conversation/answer-id.ts";
import { groupBy } from "../../core/group-by.ts";
import { conversationIdIn, type SentScore, targetOf } from "../../core/posted/sent-score.ts";
import { answersOf, lastAnswerOf } from "../../store/answers.ts";
import { listedByKey } from "../../store/conversations.ts";
import {
  answerHoldingMessage,
  answersWithMessageIds,
  type Scorable,
  type ScorableAnswer,
  scorableConversations,
} from "../../store/posted/subjects.ts";
import type { Reader } from "../../store/store.ts";
import { tracesById } from "../../store/traces.ts";

/** "ambiguous": several answers have the message id. Undefined: it has not come. */
export type Located<Subject = Scorable> = Subject | "ambiguous" | undefined;

/**
 * Finds what each score is about, a personal chat too. `arrived` has the answers that are being stored by the ids of all
 * their messages, of which the store indexes only the last.
 */
export async function locate(
  reader: Reader,
  projectKey: number,
  scores: readonly SentScore[],
  arrived?: ReadonlyMap<string, ScorableAnswer>,
): Promise<Located[]> {
  const idsOf = (field: SentScore["idField"]): string[] =>
    scores.flatMap(({ idField, id }) => (idField === field ? id : []));
  const traceIds = idsOf("traceId");
  const named = [...scores.flatMap((score) => conversationIdIn(score) ?? []), ...traceIds];
  const conversations = new Map((await scorableConversations(reader, projectKey, named)).map((row) => [row.id, row]));
  const traces = new Map(
    (traceIds.length > 0 ? await tracesById(reader, projectKey, traceIds) : []).map((row) => [row.id, row]),
  );
  const byMessage = groupBy(
    await answersWithMessageIds(reader, projectKey, [...idsOf("messageId"), ...traceIds]),
    (answer) => answer.messageId,
  );

  const ofMessage = (id: string): Located<ScorableAnswer> => {
    const [answer, another] = byMessage.get(id) ?? [];
    return another ? "ambiguous" : (answer ?? arrived?.get(id));
  };
  /** A trace's last answer. Once its row has expired, its id is still that of a message or of a conversation. */
  const ofTrace = async (id: string): Promise<Located<ScorableAnswer>> => {
    const { conversationKey = null, turnIds = "[]" } = traces.get(id) ?? {};
    const turnId = (JSON.parse(turnIds) as string[]).at(-1) ?? id;
    const plain = turnId === id ? ofMessage(id) : undefined;
    if (plain) return plain;
    if (conversationKey !== null) return answerHoldingMessage(reader, conversationKey, turnId);
    return conversations.has(id) ? lastAnswerOf(reader, projectKey, id) : undefined;
  };
  const ofAnswerId = async (id: string): Promise<ScorableAnswer | undefined> => {
    const { conversationId = "", number = 0 } = parseAnswerId(id) ?? {};
    const conversation = conversations.get(conversationId);
    return conversation && (await answersOf(reader, conversation.key, number, number))[0];
  };

  const found: Located<Scorable | ScorableAnswer>[] = [];
  for (const { idField, id } of scores) {
    if (idField === "conversationId") found.push(conversations.get(id));
    else found.push(await { answerId: ofAnswerId, messageId: ofMessage, traceId: ofTrace }[idField](id));
  }
  // An outcome that names an answer goes to its conversation.
  const parentKeys = found.map((subject, index) =>
    typeof subject === "object" && "conversationKey" in subject && targetOf(scores[index] as SentScore) !== "answer"
      ? subject.conversationKey
      : undefined,
  );
  const wanted = parentKeys.filter((key) => key !== undefined);
  const parents = new Map((wanted.length > 0 ? await listedByKey(reader, wanted) : []).map((row) => [row.key, row]));
  return parentKeys.map((key, index) => (key === undefined ? found[index] : parents.get(key)));
}
