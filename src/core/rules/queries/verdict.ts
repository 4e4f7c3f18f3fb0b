/** A query that is `unchecked` is left out of the score: a parser's limit is not the agent's fault. */
export type Verdict = { outcome: "valid" } | { outcome: "invalid" | "unchecked"; reason: string };

export const VALID: Verdict = { outcome: "valid" };
export const TOO_COMPLEX: Verdict = { outcome: "unchecked", reason: "too deeply nested to check" };

export function invalid(reason: string): Verdict {
  return { outcome: "invalid", reason };
}
