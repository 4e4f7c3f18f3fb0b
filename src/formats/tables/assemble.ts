import type { Conversation } from "../../core/conversation/types.ts";
import { readMetadata } from "../chat/metadata.ts";
import { type RecordOptions, readRecord } from "../chat/record.ts";
import { speakerOf } from "../chat/roles.ts";
import { addRowScores, withScoredAnswers } from "../scores/rows.ts";
import { asText, type Fields } from "../values.ts";
import type { Piece } from "./piece.ts";

/** One conversation from its rows. Throws a UserError that names the field. */
export function assemble(id: string | undefined, rows: readonly Piece[], options: RecordOptions): Conversation {
  const pieces = withScoredAnswers(inOrder(rows));
  const fields: Fields = {};
  const extras: Fields = Object.create(null);
  // Backwards, so that the first row with a value gives it.
  for (const piece of pieces.toReversed()) {
    Object.assign(fields, piece.fields);
    Object.assign(extras, piece.extras);
  }
  const personal = pieces.some((piece) => piece.fields.source === "personal_chat");
  if (personal) fields.source = "personal_chat";
  fields.ended = pieces.findLast((piece) => piece.fields.ended)?.fields.ended;
  // Another column, such as a title or a comment, may repeat what a personal chat said.
  const isPrivate = (key: string): boolean => personal && /\s|[^\p{ASCII}]/u.test(asText(extras[key]));
  const metadata = readMetadata({ ...extras, metadata: fields.metadata }, isPrivate);

  const system = pieces.find((piece) => piece.system)?.system;
  const messages = [...(system ? [{ role: "system", content: system }] : []), ...messagesOf(pieces, id)];
  const conversation = readRecord(
    { ...fields, id, metadata: undefined, messages },
    { ...options, scoreFields: undefined },
  );
  if (metadata) conversation.metadata = metadata;
  addRowScores(conversation, pieces, options.scoreFields);
  if (pieces[0]?.time !== undefined) conversation.startedAt = pieces[0].time;
  return conversation;
}

/** By a column of turn numbers, else by time, else as written. Only a column that every row fills can order them. */
function inOrder(pieces: readonly Piece[]): readonly Piece[] {
  const key = (["order", "time"] as const).find((each) => pieces.every((piece) => piece[each] !== undefined));
  return key ? pieces.toSorted((a, b) => (a[key] as number) - (b[key] as number)) : pieces;
}

function messagesOf(pieces: readonly Piece[], conversationId: string | undefined): Fields[] {
  const ids = pieces.flatMap(({ id }) => id ?? []);
  const useIds = new Set(ids).size === ids.length;
  const messages: Fields[] = [];
  let documents: unknown;
  for (const { id, messages: own } of pieces) {
    for (const [at, raw] of own.entries()) {
      const message = { ...raw };
      if (id !== undefined && id === conversationId) message.id = undefined;
      else if (useIds && at === own.length - 1) message.id ??= id;
      // A context beside the question belongs to its answer.
      documents = message.documents ?? documents;
      if (speakerOf(message) === "assistant") [message.documents, documents] = [documents, undefined];
      dropRepeatedUsage(messages.at(-1), message);
      messages.push(message);
    }
  }
  return messages;
}

/** A reply that is logged block by block repeats its usage with each block. */
function dropRepeatedUsage(earlier: Fields | undefined, { usage, replyId }: Fields): void {
  if (earlier && usage && replyId && replyId === earlier.replyId) earlier.usage = undefined;
}
