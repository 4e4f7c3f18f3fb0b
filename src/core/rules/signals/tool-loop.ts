import { canonicalJson } from "../../canonical-json.ts";
import { argumentsOf } from "../../conversation/tool-calls.ts";
import type { ResolvedCall } from "../../conversation/types.ts";
import type { Signal } from "../types.ts";

const LOOP_LENGTH = 3;
const MAX_SIGNALS = 5;

/** The calls that one turn made three times or more with the same arguments. */
export function toolLoops(calls: readonly ResolvedCall[]): Signal[] {
  if (calls.length < LOOP_LENGTH) return [];
  // Where content is switched off, calls look alike without being so.
  const known = calls.filter((call) => call.arguments !== undefined || call.result !== undefined);
  return repeated(known, (call) => call.name)
    .flatMap((sameTool) => repeated(sameTool, spellArguments))
    .slice(0, MAX_SIGNALS)
    .map((loop) => ({ kind: "tool_loop", tool: loop[0]?.name ?? "", count: loop.length }));
}

function repeated(calls: readonly ResolvedCall[], keyOf: (call: ResolvedCall) => string): ResolvedCall[][] {
  const groups = new Map<string, ResolvedCall[]>();
  for (const call of calls) {
    const key = keyOf(call);
    if (!groups.get(key)?.push(call)) groups.set(key, [call]);
  }
  return [...groups.values()].filter((group) => group.length >= LOOP_LENGTH);
}

function spellArguments(call: ResolvedCall): string {
  try {
    return canonicalJson(argumentsOf(call));
  } catch {
    // JSON inside a string is not held to the limit on nesting.
    return String(call.arguments);
  }
}
