import type { Message, ToolCall } from "../../core/conversation/types.ts";
import { isRecord, tryParseJson } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import { readTime, tryReadTime } from "../time.ts";
import {
  asText,
  checkDepth,
  FieldError,
  type Fields,
  isAbsent,
  readList,
  readName,
  readObject,
  under,
  wrongValue,
} from "../values.ts";
import { addAnswerFields } from "./answer-fields.ts";
import { invocationPart, isResultBlock, type Part, readParts, resultText } from "./parts.ts";
import { contentOf, itemTypeOf, roleWordOf, speakerOf, unwrapMessage } from "./roles.ts";
import { callIdOf, readCall, resultMessage } from "./tools.ts";

/** Builds one conversation's messages. One message of the sender's can become several. */
export class MessageReader {
  readonly messages: Message[] = [];
  private readonly callIds = new Set<string>();

  addList(list: readonly unknown[], field: string): void {
    for (let index = 0; index < list.length; index++) {
      try {
        this.add(unwrapMessage(readObject(list[index], "")));
      } catch (error) {
        throw under(`${field}[${index}]`, error);
      }
      if (this.messages.length > LIMITS.messagesPerConversation) {
        throw new FieldError(field, `holds more than ${LIMITS.messagesPerConversation} messages`);
      }
    }
  }

  private add(raw: Fields): void {
    const first = this.messages.length;
    const itemType = itemTypeOf(raw);
    const speaker = itemType ? undefined : speakerOf(raw);
    let id = raw.id ?? raw.messageId ?? raw.message_id;
    if (itemType) this.addItem(raw, itemType);
    else if (speaker === undefined) {
      const word = roleWordOf(raw);
      throw isAbsent(word)
        ? new FieldError("role", "is missing")
        : wrongValue("role", "system, user, assistant or tool", word);
    } else if (speaker === "call") this.addParts("assistant", writtenCalls(raw));
    else if (speaker !== "tool") this.addSpeech(speaker, raw);
    else if (this.isCallId(raw)) {
      this.addResult({ ...raw, tool_call_id: id });
      id = undefined;
    } else this.addResult(raw);
    this.addCommonFields(first, raw, readName(id, "id"));
  }

  /** In flat logs a result's `id` is that of its call. */
  private isCallId(raw: Fields): boolean {
    if (isAbsent(raw.id) || !isAbsent(callIdOf(raw))) return false;
    return raw.requestor !== undefined || this.callIds.has(asText(raw.id));
  }

  private addCommonFields(first: number, raw: Fields, id: string | undefined): void {
    const timestamp =
      readTime(raw.timestamp, "timestamp") ?? tryReadTime(raw.createdAt ?? raw.created_at ?? raw.create_time);
    const last = this.messages.length - 1;
    for (let index = first; index <= last; index++) {
      const message = this.messages[index] as Message;
      // Each piece needs an id of its own, or appending it twice would store it twice.
      if (id) message.id = index === last ? id : `${id.slice(0, LIMITS.nameLength - 8)}#${index - first + 1}`;
      if (timestamp !== undefined) message.timestamp = timestamp;
      if (raw.captured === false) message.captured = false;
    }
  }

  private addResult(raw: Fields): void {
    const content = contentOf(raw) ?? raw.output ?? raw.result;
    if (!Array.isArray(content) || !content.some(isResultBlock)) {
      this.messages.push(resultMessage(raw, resultText(content)));
      return;
    }
    const outer = resultMessage(raw, "");
    for (const { result } of readParts(content, "content")) if (result) this.messages.push({ ...outer, ...result });
  }

  private addSpeech(speaker: Exclude<Message["role"], "tool">, raw: Fields): void {
    const content = contentOf(raw) ?? raw.refusal;
    const calls = callsOf(raw);
    const role = calls && isUsersCall(raw) ? "user" : speaker;
    const first = this.messages.length;
    let message: Message | undefined;
    if (typeof content === "string" && !calls && !Array.isArray(raw.parts)) {
      message = { role, content: content || asText(raw.refusal) };
      this.messages.push(message);
    } else message = this.addParts(role, partsOf(raw, content, calls));
    if (message?.role !== "assistant") return;
    addAnswerFields(message, raw);
    if (typeof raw.author !== "string" || raw.author.trim().toLowerCase() !== "human") return;
    for (const piece of this.messages.slice(first)) if (piece.role === "assistant") piece.author = "human";
  }

  /** Adds the parts in order, cut where a tool's result stands between them. Returns the speaker's last message. */
  private addParts(role: Message["role"], parts: Part[]): Message | undefined {
    let open: Message | undefined;
    let last: Message | undefined;
    let runsOn = false;
    let waiting: Message[] = [];
    const flush = (): void => {
      for (const result of waiting) this.messages.push(result);
      waiting = [];
      open = undefined;
    };
    for (const part of parts) {
      if (part.text || part.call) {
        if (part.text && waiting.length > 0) flush();
        if (!open) {
          open = { role, content: "" };
          last = open;
          this.messages.push(open);
        }
        if (part.text) open.content += open.content === "" || runsOn || part.runsOn ? part.text : `\n${part.text}`;
        if (part.call) this.addCall(open, part.call);
        runsOn = part.runsOn ?? false;
      }
      if (part.result) waiting.push(part.result);
    }
    if (!last && waiting.length === 0) {
      last = { role, content: "" };
      this.messages.push(last);
    }
    flush();
    return last;
  }

  private addCall(message: Message, call: ToolCall): void {
    message.toolCalls ??= [];
    message.toolCalls.push(call);
    if (call.id) this.callIds.add(call.id);
  }

  private addItem(raw: Fields, type: string): void {
    if (/_call_(output|result)$/.test(type)) {
      this.messages.push(resultMessage(raw, resultText(raw.output)));
    } else if (type.endsWith("_call")) {
      const message = this.addParts("assistant", [itemCall(raw, type)]);
      if (message) addAnswerFields(message, { ...raw, status: undefined });
    }
  }
}

/** A Responses call. One that the provider ran itself has no item for its result, only a status. */
function itemCall(raw: Fields, type: string): Part {
  const input = raw.arguments ?? raw.input ?? raw.action ?? raw.queries ?? raw.code;
  const named = { ...raw, name: raw.name ?? type.slice(0, -"_call".length), arguments: input };
  if (callIdOf(raw) !== undefined || type === "function_call") return { call: readCall(named) };
  const output = type === "image_generation_call" ? "[image]" : (raw.output ?? raw.results ?? raw.outputs);
  return invocationPart({ ...named, result: output ?? (raw.status === "completed" ? "" : undefined) });
}

/** ShareGPT writes a call, or a list of them, as JSON in the message's text. */
function writtenCalls(raw: Fields): Part[] {
  const content = contentOf(raw) ?? raw;
  const value = typeof content === "string" ? tryParseJson(content) : content;
  if (value === undefined) throw new FieldError("value", "must be a tool call as JSON, with a name and arguments");
  checkDepth(value);
  return readList(Array.isArray(value) ? value : [value], "value", (call) => ({ call: readCall(call) })) ?? [];
}

function callsOf(raw: Fields): Part[] | undefined {
  const extra = isRecord(raw.additional_kwargs) ? raw.additional_kwargs : undefined;
  let list = raw.tool_calls ?? raw.toolCalls ?? raw.toolInvocations;
  if (extra?.tool_calls && !(Array.isArray(list) && list.length > 0)) list = extra.tool_calls;
  const calls = readList(list, raw.toolCalls ? "toolCalls" : "tool_calls", (call) =>
    invocationPart(readObject(call, "")),
  );
  if (calls?.length) return calls;
  const single = raw.function_call ?? raw.functionCall ?? extra?.function_call;
  try {
    return isAbsent(single) ? undefined : [{ call: readCall(single) }];
  } catch (error) {
    throw under("function_call", error);
  }
}

function isUsersCall(raw: Fields): boolean {
  const list = raw.tool_calls ?? raw.toolCalls;
  return Array.isArray(list) && list.length > 0 && list.every((call: Fields) => call.requestor === "user");
}

function partsOf(raw: Fields, content: unknown, calls: Part[] | undefined): Part[] {
  const blocks = Array.isArray(raw.parts) ? raw.parts : blocksOf(content);
  if (!blocks) return [{ text: asText(content) }, ...(calls ?? [])];
  const parts = readParts(blocks, raw.parts ? "parts" : "content");
  // LangChain and the AI SDK list a call both among the parts and beside them.
  return !calls || parts.some((part) => part.call) ? parts : [...parts, ...calls];
}

/** Undefined for text, and for an object that is the answer itself. */
function blocksOf(content: unknown): unknown[] | undefined {
  if (!isRecord(content)) return Array.isArray(content) ? content : undefined;
  if (Array.isArray(content.parts)) return content.parts;
  return content.type === "text" ? [content] : undefined;
}
