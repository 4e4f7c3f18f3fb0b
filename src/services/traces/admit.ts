import { isRecord, type Json } from "../../core/json.ts";
import type { Attributes, LogRecord, Span, SpanEvent } from "../../formats/otlp/span.ts";
import type { Project } from "../../store/projects.ts";

/** `key` is the name of the attribute that holds the text, or "" for a span's name, its error and a log's body. */
type Admit = (text: string, key: string) => string;

/**
 * What every string of a span, log record or resource passes through, once, before it is read or stored. The text is
 * often JSON, which must stay JSON. A lone surrogate is mended as protobuf mends it, so both encodings store the same.
 */
export function admitText(_project: Project): Admit {
  return (text) => text.toWellFormed();
}

/** Gives copies of spans and log records with their strings admitted. The originals serve again if the write fails. */
export class Admission {
  private readonly admit: Admit;
  private readonly resources = new Map<Attributes, Attributes>();

  constructor(project: Project) {
    this.admit = admitText(project);
  }

  span(span: Span): Span {
    return {
      traceId: span.traceId,
      spanId: span.spanId,
      parentId: span.parentId,
      start: span.start,
      end: span.end,
      droppedAttributes: span.droppedAttributes,
      name: this.admit(span.name, ""),
      attributes: this.attributes(span.attributes),
      resource: this.resource(span.resource),
      error: span.error && this.admit(span.error, ""),
      events: span.events?.map((event) => this.event(event)),
    };
  }

  log(log: LogRecord): LogRecord {
    return { ...this.event(log), resource: this.resource(log.resource) };
  }

  private event<Event extends SpanEvent>(event: Event): Event {
    const { name, attributes, body } = event;
    return {
      ...event,
      name: this.admit(name, ""),
      attributes: this.attributes(attributes),
      body: this.value(body, ""),
    };
  }

  private resource(resource: Attributes): Attributes {
    const admitted = this.resources.get(resource) ?? this.attributes(resource);
    this.resources.set(resource, admitted);
    return admitted;
  }

  private attributes(attributes: Attributes): Attributes {
    let copy = attributes;
    for (const key in attributes) {
      const value = this.value(attributes[key], key);
      if (value === attributes[key]) continue;
      if (copy === attributes) copy = { ...attributes };
      copy[key] = value;
    }
    return copy;
  }

  private value(value: Json | undefined, key: string): Json | undefined {
    if (typeof value === "string") return this.admit(value, key);
    if (Array.isArray(value)) return value.map((item) => this.value(item, key) ?? null);
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, this.value(item, key) ?? null]));
  }
}
