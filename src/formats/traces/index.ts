import { decodeJson } from "../otlp/json.ts";
import type { TraceFormat } from "./format.ts";
import { jaeger } from "./jaeger.ts";
import { langfuse } from "./langfuse.ts";
import { langSmith } from "./langsmith.ts";
import { mlflow } from "./mlflow.ts";
import { phoenix } from "./phoenix.ts";

const otlp: TraceFormat = {
  name: "OTLP",
  matches: (record) => Array.isArray(record.resourceSpans ?? record.resourceLogs ?? record.batches),
  open: (decoded) => ({ add: (record) => decodeJson(record, decoded) }),
};

/** A record is read by the first of these that matches it. */
export const TRACE_FORMATS: readonly TraceFormat[] = [otlp, langfuse, jaeger, langSmith, mlflow, phoenix];
