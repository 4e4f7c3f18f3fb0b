import type { Conversation } from "../../core/conversation/types.ts";
import { UserError } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import type { RecordOptions } from "../chat/record.ts";
import { Condenser } from "../otlp/condense.ts";
import { conversationsOf } from "../otlp/conversation.ts";
import { decodeJson } from "../otlp/json.ts";
import { Decoded } from "../otlp/span.ts";
import { addRecordScores } from "../scores/record.ts";
import { addJaegerTrace, isJaegerTrace } from "./jaeger.ts";
import { isLangfuseRecord, LangfuseExport } from "./langfuse.ts";

/** Keys whose lists hold the spans of a trace, which make a conversation only together. */
export const SPAN_LIST_KEYS: readonly string[] = ["observations", "spans", "resourceSpans", "resourceLogs", "batches"];

/** A trace's spans may stand anywhere in a file, so all are held until its end. */
const MOST_BYTES = 256 * 1024 * 1024;
const NAMES_SHOWN = 3;

type Format = "OTLP" | "Jaeger" | "Langfuse";

/** Names the trace format of `value`, if it has one. A span's input looks like a chat log, and must not be read as one. */
export function traceFormatOf(value: unknown): Format | undefined {
  if (Array.isArray(value)) return isRecord(value[0]) ? traceFormatOf(value[0]) : undefined;
  if (!isRecord(value) || value.messages !== undefined) return undefined;
  if (Array.isArray(value.resourceSpans ?? value.resourceLogs ?? value.batches)) return "OTLP";
  if (isLangfuseRecord(value)) return "Langfuse";
  if (isJaegerTrace(value)) return "Jaeger";
  const inner = innerOf(value);
  return inner === undefined ? undefined : traceFormatOf(inner);
}

/** The APIs of Jaeger and Langfuse list their traces under `data`, and Tempo's second has its one under `trace`. */
function innerOf({ data, trace }: Record<string, unknown>): unknown {
  if (Array.isArray(data) && isRecord(data[0]) && data[0].data === undefined) return data;
  return isRecord(trace) && trace.resourceSpans ? trace : undefined;
}

interface TraceSink {
  conversation(conversation: Conversation, line: number, named: boolean): void;
  fault(line: number, reason: string): void;
}

/** Gathers the traces in one input. */
export class TraceFile {
  private readonly decoded = new Decoded(Number.POSITIVE_INFINITY);
  private readonly langfuse = new LangfuseExport();
  private readonly condenser = new Condenser();
  private first: { line: number; format: Format } | undefined;
  private bytes = 0;

  constructor(
    private readonly options: RecordOptions,
    private readonly sink: TraceSink,
  ) {}

  add(value: unknown, format: Format, line: number, bytes: number): void {
    this.first ??= { line, format };
    if (this.bytes > MOST_BYTES) return;
    const { spans } = this.decoded;
    const known = spans.length;
    this.read(value);
    this.bytes += bytes - this.condenser.condenseFrom(spans, known);
    if (this.bytes <= MOST_BYTES) return;
    this.sink.fault(line, "A file holds at most 256 MiB of traces. Split it: none of them was read.");
  }

  /** Hands over the conversations, pausing after each. */
  *end(): Generator<void> {
    const { decoded, first, options, sink } = this;
    if (!first || this.bytes > MOST_BYTES) return;
    this.langfuse.addTo(decoded);
    const conversations = conversationsOf(decoded);
    for (const conversation of conversations) {
      if (options.agent) for (const message of conversation.messages) if (message.agent) message.agent = options.agent;
      if (options.agent) conversation.agent = options.agent;
      if (options.environment) conversation.environment = options.environment;
      if (this.addScores(conversation, first.line)) sink.conversation(conversation, first.line, true);
      yield;
    }
    if (decoded.invalid > 0)
      sink.fault(first.line, `Left out: ${counted(decoded.invalid, "span")} without a valid id or time.`);
    if (conversations.length === 0) sink.fault(first.line, `No conversation: ${this.describe(first.format)}.`);
  }

  /** False where one of them is refused. A trace's own fields are its metadata. */
  private addScores(conversation: Conversation, line: number): boolean {
    try {
      addRecordScores(conversation, { metadata: conversation.metadata }, this.options.scoreFields);
      return true;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.sink.fault(line, error.message);
      return false;
    }
  }

  private read(value: unknown): void {
    if (Array.isArray(value)) for (const item of value) this.read(isRecord(item) ? item : null);
    else if (!isRecord(value)) this.decoded.invalid += 1;
    else if (isLangfuseRecord(value)) this.langfuse.add(value);
    else if (isJaegerTrace(value)) addJaegerTrace(value, this.decoded);
    else if (Array.isArray(value.resourceSpans ?? value.resourceLogs ?? value.batches)) decodeJson(value, this.decoded);
    else this.read(innerOf(value));
  }

  private describe(format: Format): string {
    const { spans, logs, unattached } = this.decoded;
    const records = logs.length + unattached.length;
    if (spans.length + records === 0) return `this is a trace file in ${format} format with no span in it`;
    const names = [...new Set(spans.map(({ name }) => JSON.stringify(name.slice(0, 40))))];
    const shown = names.slice(0, NAMES_SHOWN).join(", ") + (names.length > NAMES_SHOWN ? ", …" : "");
    const found = [
      spans.length > 0 && `${counted(spans.length, "span")} (${shown})`,
      records > 0 && counted(records, "log record"),
    ];
    return `found ${found.filter(Boolean).join(" and ")} in ${format} format, but no model call or agent among them`;
  }
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
