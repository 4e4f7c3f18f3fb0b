import type { Fingerprint } from "../core/conversation/fingerprint.ts";
import { outlineOf } from "../core/conversation/outline.ts";
import { readTurn } from "../core/conversation/turns.ts";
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
  const row: TurnRow = {
    answerKey: answer.key,
    projectKey: answer.projectKey,
    messageId: turn.messageId ?? null,
    fingerprint: JSON.stringify(fingerprint),
    question: "",
    answer: "",
    signals: "[]",
    findings: "{}",
    messages: "",
  };
  if (answer.source === "personal_chat") return { ...row, messages: JSON.stringify(turn.messages.map(outlineOf)) };
  row.question = turn.question;
  row.answer = turn.answer;
  row.signals = JSON.stringify(score.signals);
  row.findings = JSON.stringify(score.findings);
  row.messages = JSON.stringify(
    turn.messages.map((message): StoredMessage => {
      const inColumn = message.content === (message.role === "user" ? turn.question : turn.answer);
      return inColumn && survivesColumn(message.content) ? { ...message, content: undefined } : message;
    }),
  );
  return row;
}

export function decodeTurn(row: Pick<TurnRow, "question" | "answer" | "messages">): Turn {
  const messages = JSON.parse(row.messages) as StoredMessage[];
  for (const message of messages) message.content ??= message.role === "user" ? row.question : row.answer;
  return readTurn(messages as Message[]);
}
