import type { Ends, Fields } from "./reading.ts";

/** Undefined leaves the question to the recognisers that follow. */
export type Verdict = "failed" | "ok" | undefined;

/** One way in which a tool's result says that the call failed. */
export interface Recogniser<Id extends string = string> {
  id: Id;
  /** For the docs and the settings page. */
  description: string;
  /** Where it finds a failure but is switched off, the call succeeded, whatever else the result holds. */
  hasLastWord?: true;
  /**
   * The names, without separators, of the members in which `fields` can find a failure, and a pattern for the start of
   * such a value in JSON. JSON that holds none of these is not parsed.
   */
  hint?: { names: readonly string[]; value?: string };
  fields?(fields: Fields, tool: string): Verdict;
  text?(ends: Ends, tool: string): Verdict;
}

export function failedIf(condition: boolean): Verdict {
  return condition ? "failed" : undefined;
}

export function anyOf(patterns: readonly (RegExp | string)[], flags = "i"): RegExp {
  return new RegExp(patterns.map((each) => (typeof each === "string" ? each : each.source)).join("|"), flags);
}
