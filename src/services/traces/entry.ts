import type { Link } from "../../formats/otlp/chains.ts";
import { Labels } from "../../formats/otlp/labels.ts";
import { type Span, type Telemetry, TRACE_LIMITS } from "../../formats/otlp/span.ts";
import { isAgentLog, labelsOfResource, Step } from "../../formats/otlp/step.ts";
import { isRoot, Trace } from "../../formats/otlp/trace.ts";
import { sourceOf } from "../../formats/otlp/turn.ts";
import type { TracePartRow, TraceRow } from "../../store/schema/traces.ts";
import type { Admission } from "./admit.ts";
import type { Drops } from "./drops.ts";
import { knownAttributes, PartWriter, readParts } from "./parts.ts";

/** What a scored personal chat's row is reduced to. Its link stays, so that a late part of its turn is known for one. */
// biome-ignore format: a table reads better in rows.
export const CLOSED = {
  closed: 1, personal: 1, conversationId: null, userId: null, dueAt: null, waiting: 0, parts: 0, items: 0, characters: 0,
} as const;

export function newRow(projectKey: number, id: string): TraceRow {
  // biome-ignore format: a table reads better in rows.
  return {
    key: 0, projectKey, id, conversationKey: null, conversationId: null, userId: null, turnIds: "[]", receivedAt: 0,
    dueAt: null, waiting: 0, rooted: 0, personal: 0, closed: 0, parts: 0, items: 0, characters: 0, linkKey: null,
    linkAt: null, link: null,
  };
}

/** One trace during one write. */
export class Entry {
  readonly row: TraceRow;
  /** What this write adds. */
  fresh: PartWriter | undefined;
  /** Set once all its spans are read. */
  trace: Trace | undefined;
  link: Link | undefined;
  private readonly steps = new Map<Span, Step>();

  /** `before` has the key 0 where the trace is new. */
  constructor(readonly before: TraceRow) {
    this.row = { ...before };
    this.link = before.link === null ? undefined : (JSON.parse(before.link) as Link);
  }

  /** Takes what came in each of some requests, less what is stored already, and says whether anything is new. */
  receive(arrivals: readonly Telemetry[], seen: Set<string>, admission: Admission, drops: Drops): boolean {
    const { row } = this;
    const steps = arrivals.flatMap(({ spans }) => spans.map((span) => new Step(admission.span(span))));
    const logs = arrivals.map((arrival) => arrival.logs.filter(isAgentLog).map((log) => admission.log(log)));
    const useful = logs.reduce((count, list) => count + list.length, steps.filter((step) => step.matters).length);
    drops.add(
      "not_agent",
      arrivals.reduce((count, each) => count + each.spans.length + each.logs.length, -useful),
    );
    if (row.closed) drops.add("personal_late", useful);
    if (row.closed || (useful === 0 && row.key === 0)) return false;

    const fresh = new PartWriter(seen);
    const labels = new Labels();
    for (const step of steps) {
      const span = step.kind ? step.span : reduced(step);
      if (step.kind) this.steps.set(span, step);
      fresh.addSpan(span);
      labels.addAll(step.labels);
      if (step.matters) labels.addAll(labelsOfResource(span.resource));
    }
    for (const list of logs) fresh.addLogs(list);
    const count = fresh.checksums.length;
    if (count === 0) return false;
    // Even spans that are over the limit can make a chat personal.
    if (sourceOf(labels) === "personal_chat") row.personal = 1;
    if (row.items + count > TRACE_LIMITS.items || row.characters + fresh.characters > TRACE_LIMITS.characters) {
      drops.add("over_limit", count);
      return row.personal > this.before.personal && row.key !== 0;
    }

    this.fresh = fresh;
    row.parts += 1;
    row.items += count;
    row.waiting += count;
    row.characters += fresh.characters;
    if (fresh.spans.some(isRoot)) row.rooted = 1;
    row.userId = labels.get("userId") ?? row.userId;
    if (row.conversationKey === null) row.conversationId = labels.get("sessionId") ?? row.conversationId;
    return true;
  }

  /** Reads the whole trace, from its stored parts and what has just come. */
  read(parts: readonly string[]): void {
    const { row, fresh } = this;
    const stored = readParts(row.id, parts);
    const telemetry = fresh
      ? { spans: [...stored.spans, ...fresh.spans], logs: [...stored.logs, ...fresh.logs] }
      : stored;
    this.trace = new Trace(row.id, telemetry, this.steps);
    this.link = this.trace.link;
    row.linkKey = this.link?.key ?? null;
    row.linkAt = this.link?.start ?? null;
    row.link = this.link ? JSON.stringify(this.link) : null;
  }

  get turnIds(): string[] {
    return this.before.turnIds === "[]" ? [] : (JSON.parse(this.before.turnIds) as string[]);
  }

  get part(): TracePartRow | undefined {
    const { row, fresh } = this;
    if (!fresh || row.closed) return undefined;
    const checksums = fresh.checksums.join(" ");
    return { traceKey: row.key, number: row.parts, projectKey: row.projectKey, checksums, items: fresh.text() };
  }
}

/** Of a span that is not an agent's there stay its place in the trace, and any attribute that says whose the trace is. */
function reduced({ span, matters }: Step): Span {
  const { traceId, spanId, parentId, start, end } = span;
  if (matters)
    return {
      ...span,
      name: "",
      attributes: knownAttributes(span.attributes),
      events: undefined,
      error: span.error && "",
    };
  return { traceId, spanId, parentId, name: "", start, end, attributes: {}, resource: NO_RESOURCE };
}

const NO_RESOURCE = {};
