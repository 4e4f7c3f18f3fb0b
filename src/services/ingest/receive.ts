import type { IngestResult } from "../../api/conversations.ts";
import { answerId } from "../../core/conversation/answer-id.ts";
import { UserError } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import { isMessage } from "../../formats/chat/roles.ts";
import { type ReadOptions, readConversations, readRecord } from "../../formats/read.ts";
import type { App } from "../context.ts";
import { ingest, submitUpdates } from "./ingest.ts";

/** The body is read a slice at a time, so that only a part of it is ever held parsed. */
const SLICE_BYTES = 512 * 1024;
const MAX_LISTED_REJECTIONS = 1000;

function* slices(body: Buffer): Iterable<Buffer> {
  for (let start = 0; start < body.length; start += SLICE_BYTES) yield body.subarray(start, start + SLICE_BYTES);
}

/** Stores each good record of a request's body and names the bad ones. A body with no good record is an error. */
export async function receiveRecords(
  app: App,
  projectKey: number,
  body: Buffer,
  options: ReadOptions & { quiet: boolean },
): Promise<IngestResult> {
  const result: IngestResult = { conversations: 0, answers: 0, rejected: [] };
  for await (const batch of readConversations(slices(body), { ...options, maxBytes: LIMITS.ingestBodyBytes })) {
    const { conversations, answers, refused } = await ingest(app, projectKey, batch.conversations, options);
    result.conversations += conversations;
    result.answers += answers;
    const lineOf = (id: string): number => batch.lines[batch.conversations.findIndex((each) => each.id === id)] ?? 1;
    const rejected = [...batch.rejected, ...refused.map(({ id, reason }) => ({ line: lineOf(id), id, reason }))];
    result.rejected.push(...rejected.slice(0, MAX_LISTED_REJECTIONS - result.rejected.length));
  }
  const [first] = result.rejected;
  if (result.conversations === 0 && first) {
    throw new UserError("invalid", `Line ${first.line}: ${first.reason}`, { rejected: result.rejected });
  }
  return result;
}

/** Appends a record's messages, a list of messages or one message. The conversation is made if it is new. */
export async function receiveMessages(
  app: App,
  projectKey: number,
  id: string,
  body: unknown,
  receipt: string | undefined,
): Promise<IngestResult & { id: string; answerId: string | null }> {
  const record =
    !isMessage(body) && isRecord(body) ? { messages: [], ...(body as object) } : { messages: [body].flat() };
  const { messages, ...fields } = readRecord({ ...record, id });
  const [outcome] = await submitUpdates(app, projectKey, [
    { kind: "append", id: fields.id, fields, messages, receipt },
  ]);
  if (outcome?.refusal) throw new UserError("too_large", outcome.refusal);
  const last = outcome?.lastNumber ? answerId(fields.id, outcome.lastNumber) : null;
  return { id: fields.id, conversations: 1, answers: outcome?.changed ?? 0, answerId: last, rejected: [] };
}
