import { checksumsOf, type Fingerprint } from "../core/conversation/fingerprint.ts";
import { outlineOf } from "../core/conversation/outline.ts";
import { readTurn, withoutRatings } from "../core/conversation/turns.ts";
import type { Message, Turn } from "../core/conversation/types.ts";
import type { TurnScore } from "../core/rules/types.ts";
import type { AnswerRow, TurnRow } from "./schema/conversations.ts";

/** A message whose text is the row's `question` or `answer` column is stored without it. */
type StoredMessage = Omit<Message, "content"> & { content?: string };

/** A text column cannot hold these, so the JSON keeps its own copy. */
const survivesColumn = (text: string): boolean => text.isWellFormed() && !text.includes("\0");

export function encodeTurn(
  answer: AnswerRow,
  turn: Turn,
  fingerprint: Fingerprint,
  score: Pick<TurnScore, "findings" | "signals">,
): TurnRow {
  const personal = answer.source === "personal_chat";
  const inColumns = (message: Message): StoredMessage => {
    const inColumn = message.content === (message.role === "user" ? turn.question : turn.answer);
    return inColumn && survivesColumn(message.content) ? { ...message, content: undefined } : message;
  };
  return {
    answerKey: answer.key,
    projectKey: answer.projectKey,
    messageId: turn.messageId ?? null,
    // Where the messages are stored whole, their checksums can be worked out from them.
    fingerprint: JSON.stringify({ ...fingerprint, messages: personal ? checksumsOf(fingerprint) : undefined }),
    question: personal ? "" : turn.question,
    answer: personal ? "" : turn.answer,
    signals: personal || score.signals.length === 0 ? "[]" : JSON.stringify(score.signals),
    findings: personal ? "{}" : JSON.stringify(score.findings),
    messages: JSON.stringify(turn.messages.map(withoutRatings).map(personal ? outlineOf : inColumns)),
  };
}

export function decodeFingerprint(row: Pick<TurnRow, "fingerprint">, turn: Turn): Fingerprint {
  const fingerprint = JSON.parse(row.fingerprint) as Fingerprint;
  fingerprint.messages ??= turn.messages;
  return fingerprint;
}

export function decodeTurn(row: Pick<TurnRow, "question" | "answer" | "messages">): Turn {
  const messages = JSON.parse(row.messages) as StoredMessage[];
  for (const message of messages) message.content ??= message.role === "user" ? row.question : row.answer;
  return readTurn(messages as Message[]);
}
