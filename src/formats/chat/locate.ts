import { isRecord, tryParseJson } from "../../core/json.ts";
import { checkDepth, type Fields, isAbsent, wrongValue } from "../values.ts";
import { isMessage, isMessageList, speakerOf } from "./roles.ts";

/** Some of a record's messages, not yet read, and the record's field that holds them. */
export interface MessageSource {
  field: string;
  list: readonly unknown[];
}

const LIST_KEYS = ["conversations", "conversation", "chat", "history", "contents", "turns"];
const SYSTEM_KEYS = [
  "system",
  "system_prompt",
  "systemPrompt",
  "instructions",
  "systemInstruction",
  "system_instruction",
];
const REQUEST_KEYS = ["request", "input", "inputs", "query", "prompt", "body"];
const REPLY_KEYS = ["response", "output", "outputs", "completion", "choices", "candidates"];
/** Fields of the native record whose content is the sender's own, whatever it looks like. */
export const OPAQUE_KEYS: readonly string[] = ["facts", "metadata"];

/** Finds a record's messages by their structure: the system prompt, the list, and a reply that is kept apart. */
export function locateMessages(record: Fields): MessageSource[] | undefined {
  const reply = locateReply(record);
  const asked = locateRequest(record, reply, 2);
  if (!asked) return reply && isMessageList(record[reply.field]) ? [reply] : undefined;
  return reply && !repeatsLast(asked, record[reply.field]) ? [...asked, reply] : asked;
}

/** True for what is meant as a conversation's record, good or bad. */
export function isChatRecord(value: unknown): boolean {
  if (!isRecord(value)) return isMessageList(value);
  try {
    return value.messages !== undefined || locateMessages(value) !== undefined;
  } catch {
    return true;
  }
}

function locateRequest(record: Fields, reply: MessageSource | undefined, levels: number): MessageSource[] | undefined {
  const own = locateList(record, reply);
  if (own) return withSystemPrompt(record, [own]);
  if (levels === 0) return undefined;
  for (const key of [...REQUEST_KEYS, "data", "values", "conversation", "chat"]) {
    const inner = record[key];
    const found = isRecord(inner) && locateRequest(inner, reply, levels - 1);
    if (found) return found.map(({ field, list }) => ({ field: `${key}.${field}`, list }));
  }
  // A question as plain text counts only beside a reply that is a message: two texts are a table's row.
  const field = REQUEST_KEYS.find((key) => typeof record[key] === "string");
  if (!field || !reply || typeof record[reply.field] === "string") return undefined;
  return withSystemPrompt(record, [{ field, list: [{ role: "user", content: record[field] }] }]);
}

function locateList(record: Fields, reply: MessageSource | undefined): MessageSource | undefined {
  if (!isAbsent(record.messages)) {
    // Exports from a database often hold the list as JSON in a string.
    const list = typeof record.messages === "string" ? tryParseJson(record.messages) : record.messages;
    if (!Array.isArray(list)) throw wrongValue("messages", "a list", record.messages);
    if (list !== record.messages) checkDepth(list);
    return { field: "messages", list };
  }
  const field = [...LIST_KEYS, ...Object.keys(record)].find(
    (key) =>
      key !== reply?.field &&
      !OPAQUE_KEYS.includes(key) &&
      isMessageList(record[key]) &&
      !isPieceOfMessage(record, key),
  );
  return field === undefined ? undefined : { field, list: record[field] as unknown[] };
}

/** A message's calls and parts can look like Responses items. */
function isPieceOfMessage(record: Fields, key: string): boolean {
  return /^(tool_?calls|parts|content)$/i.test(key) && speakerOf(record) !== undefined;
}

function withSystemPrompt(record: Fields, sources: MessageSource[]): MessageSource[] {
  const field = SYSTEM_KEYS.find((key) => record[key]);
  return field ? [{ field, list: [{ role: "system", content: record[field] }] }, ...sources] : sources;
}

function locateReply(record: Fields): MessageSource | undefined {
  for (const field of REPLY_KEYS) {
    const value = record[field];
    if (!value) continue;
    if (typeof value === "string") return { field, list: [{ role: "assistant", content: value }] };
    const list = replyMessages(field === "choices" || field === "candidates" ? { [field]: value } : value);
    if (list) return { field, list };
  }
  return undefined;
}

/** The messages in a provider's response, the last of which takes the response's model and usage. */
function replyMessages(value: unknown): unknown[] | undefined {
  if (isMessageList(value)) return value;
  if (isMessage(value)) return [value];
  if (!isRecord(value)) return undefined;
  if (isRecord(value.body)) return replyMessages(value.body);
  const options = value.choices ?? value.candidates;
  const chosen: unknown = Array.isArray(options) ? options[0] : undefined;
  const list = isRecord(chosen) ? [chosen.message ?? chosen.content] : (value.output ?? value.messages);
  if (!isMessageList(list)) return undefined;
  const last = list.at(-1);
  const about = {
    model: value.model ?? value.modelVersion,
    usage: value.usage ?? value.usageMetadata ?? value.usage_metadata,
    created_at: value.created ?? value.created_at,
  };
  return isRecord(last) ? [...list.slice(0, -1), { ...about, ...last }] : list;
}

/** Text beside a list that already ends with the agent's message is a copy, a label or a reference answer. */
function repeatsLast(asked: MessageSource[], reply: unknown): boolean {
  const last = asked.at(-1)?.list.at(-1);
  if (!isRecord(last) || speakerOf(last) !== "assistant") return false;
  return typeof reply === "string" || (isMessage(reply) && reply.content === last.content);
}
