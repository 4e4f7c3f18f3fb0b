import { crc32 } from "node:zlib";
import { meaningOf } from "../../formats/otlp/labels.ts";
import type { Attributes, LogRecord, Span, Telemetry } from "../../formats/otlp/span.ts";

// A part is one line of JSON, then the long texts of its spans' attributes end to end. Most of those are JSON themselves,
// and escaping them once more would be the dearest step of the intake.

/** As stored: without the trace's id, and with its resource as an index into the part's list of them. */
type Stored<Item> = Omit<Item, "traceId" | "resource"> & { resource: number };

interface Part {
  resources: Attributes[];
  /** `long` names the attributes that follow the line, in order, each with its length in UTF-16 units. */
  spans: (Stored<Span> & { long: [key: string, length: number][] })[];
  logs: Stored<LogRecord>[];
}

/** A text column cannot hold NUL. */
const isLong = (value: unknown): value is string =>
  typeof value === "string" && value.length > 100 && !value.includes("\0");

/** Only the attributes that some convention reads. */
export function knownAttributes(attributes: Attributes): Attributes {
  const known = Object.entries(attributes).filter(([key]) => {
    const { marks, label, metadataKey, isBag } = meaningOf(key);
    return marks !== 0 || label || metadataKey || isBag;
  });
  return Object.fromEntries(known);
}

const resourceTexts = new WeakMap<Attributes, string>();

/** Collects the spans and log records of one trace that are not stored yet, and writes them as one part. */
export class PartWriter implements Telemetry {
  readonly spans: Span[] = [];
  readonly logs: LogRecord[] = [];
  readonly checksums: string[] = [];
  characters = 0;
  private tail = "";
  private readonly resources = new Map<string, number>();
  private readonly spanTexts: string[] = [];
  private readonly logTexts: string[] = [];

  /** `seen` holds the checksums of what is stored, and gains those of what is added. */
  constructor(private readonly seen: Set<string>) {}

  addSpan(span: Span): void {
    const { spanId, parentId, name, start, end, error, droppedAttributes, events } = span;
    const attributes = { ...span.attributes };
    const long: [string, number][] = [];
    let tail = "";
    let checksum = 0;
    for (const key in attributes) {
      const value = attributes[key];
      if (!isLong(value)) continue;
      attributes[key] = undefined;
      long.push([key, value.length]);
      checksum = crc32(value, checksum);
      tail += value;
    }
    const text = JSON.stringify({
      spanId,
      parentId,
      name,
      start,
      end,
      error,
      droppedAttributes,
      attributes,
      events,
      long,
    });
    if (!this.take(`${spanId}${crc32(text, checksum).toString(36)}`, text)) return;
    this.tail += tail;
    this.characters += tail.length;
    this.spans.push(span);
    this.spanTexts.push(this.withResource(text, span.resource));
  }

  /** The records of one request. They have no id, and a history may hold the same message twice. */
  addLogs(logs: readonly LogRecord[]): void {
    const repeats = new Map<number, number>();
    for (const log of logs) {
      const { spanId, name, at, attributes, body } = log;
      const text = JSON.stringify({ spanId, name, at, attributes, body });
      const checksum = crc32(text);
      const repeat = (repeats.get(checksum) ?? 0) + 1;
      repeats.set(checksum, repeat);
      if (!this.take(`${spanId}${checksum.toString(36)}.${repeat}`, text)) continue;
      this.logs.push(log);
      this.logTexts.push(this.withResource(text, log.resource));
    }
  }

  text(): string {
    return `{"resources":[${[...this.resources.keys()]}],"spans":[${this.spanTexts}],"logs":[${this.logTexts}]}\n${this.tail}`;
  }

  private take(checksum: string, text: string): boolean {
    if (this.seen.has(checksum)) return false;
    this.seen.add(checksum);
    this.checksums.push(checksum);
    this.characters += text.length;
    return true;
  }

  private withResource(text: string, resource: Attributes): string {
    const resourceText = resourceTexts.get(resource) ?? JSON.stringify(knownAttributes(resource));
    resourceTexts.set(resource, resourceText);
    if (!this.resources.has(resourceText)) this.resources.set(resourceText, this.resources.size);
    return `${text.slice(0, -1)},"resource":${this.resources.get(resourceText)}}`;
  }
}

export function readParts(traceId: string, texts: readonly string[]): Telemetry {
  const telemetry: Telemetry = { spans: [], logs: [] };
  for (const text of texts) {
    let at = text.indexOf("\n") + 1;
    const { resources, spans, logs } = JSON.parse(text.slice(0, at)) as Part;
    for (const { long, ...span } of spans) {
      for (const [key, length] of long) {
        span.attributes[key] = text.slice(at, at + length);
        at += length;
      }
      telemetry.spans.push({ ...span, traceId, resource: resources[span.resource] ?? {} });
    }
    for (const log of logs) telemetry.logs.push({ ...log, traceId, resource: resources[log.resource] ?? {} });
  }
  return telemetry;
}
