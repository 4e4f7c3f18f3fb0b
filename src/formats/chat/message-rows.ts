import { UserError } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { asText, type Fields, plainWord } from "../values.ts";

/** Rows of one conversation may stand anywhere in a file, so all are held until it ends. */
const MOST_HELD_MIB = 128;
const SESSION_WORDS = new Set(["conversationid", "sessionid", "threadid", "chatid"]);
const SHARED_WORDS = new Set([
  "environment",
  "channel",
  "source",
  "userid",
  "teamid",
  "automationid",
  "incidentid",
  "ended",
]);

interface Gathered {
  line: number;
  record: Fields & { messages: Fields[] };
}

export function sessionOf(row: unknown): unknown {
  if (!isRecord(row)) return undefined;
  for (const key in row) if (row[key] !== null && SESSION_WORDS.has(plainWord(key))) return row[key];
  return undefined;
}

/** Gathers a log with one message on each line into a record for each session. */
export class MessageRows {
  readonly sessions = new Map<string, Gathered>();
  private heldBytes = 0;

  add(row: Fields, line: number, bytes: number): void {
    this.heldBytes += bytes;
    if (this.heldBytes > MOST_HELD_MIB * 2 ** 20) {
      throw new UserError(
        "too_large",
        `A log with one message on each line may hold ${MOST_HELD_MIB} MiB. Split it by session.`,
      );
    }
    const id = sessionOf(row);
    const session = this.sessions.get(asText(id)) ?? { line, record: { id, messages: [] } };
    this.sessions.set(asText(id), session);
    const { record } = session;
    record.agent ??= row.agent;
    for (const key in row) {
      const word = plainWord(key);
      // Once personal, always personal.
      if (SHARED_WORDS.has(word) && row[key] && plainWord(asText(record[word])) !== "personalchat")
        record[word] = row[key];
    }
    dropRepeatedUsage(record.messages.at(-1), row);
    record.messages.push(row);
  }
}

/** A reply that is logged block by block repeats its usage with each block. */
function dropRepeatedUsage(earlier: Fields | undefined, { message }: Fields): void {
  if (!isRecord(earlier?.message) || !isRecord(message)) return;
  if (message.usage && message.id && message.id === earlier.message.id) earlier.message.usage = undefined;
}
