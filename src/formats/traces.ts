import { isRecord } from "../core/json.ts";

/** Keys whose lists hold the spans of a trace, which make a conversation only together. */
export const SPAN_LIST_KEYS: readonly string[] = ["observations", "spans", "resourceSpans", "batches"];

/** Names the trace format of `value`, if it has one. A span's input looks like a chat log, and must not be read as one. */
export function traceFormatOf(value: unknown): string | undefined {
  if (!isRecord(value) || value.messages !== undefined) return undefined;
  if (value.resourceSpans ?? value.resourceLogs ?? value.batches) return "OTLP";
  if (Array.isArray(value.observations) && (value.trace ?? value.projectId)) return "Langfuse";
  if (value.traceId && value.parentObservationId !== undefined) return "Langfuse";
  const trace: unknown = Array.isArray(value.data) ? value.data[0] : value;
  return isRecord(trace) && trace.traceID && trace.spans ? "Jaeger" : undefined;
}
