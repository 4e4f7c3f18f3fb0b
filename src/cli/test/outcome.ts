import type { CaseResult } from "../../core/testing/results.ts";
import { countVerdicts } from "../../core/testing/verdict.ts";
import { counted } from "../output.ts";

/** What every report is made from. */
export interface SuiteOutcome {
  name: string;
  agent: string;
  file: string;
  results: (CaseResult & { id?: string })[];
  skipped: { name: string; reason: "disabled" | "interrupted" }[];
}

export type Totals = ReturnType<typeof countVerdicts> & { skipped: number };

export function totalsOf(suites: readonly SuiteOutcome[]): Totals {
  const skipped = suites.flatMap((suite) => suite.skipped).length;
  return { ...countVerdicts(suites.flatMap(({ results }) => results)), skipped };
}

/** "3 passed, 1 failed, 2 errors". */
export function conclusion(suites: readonly SuiteOutcome[]): string {
  const { passed, failed, error } = totalsOf(suites);
  const flaky = suites.flatMap(({ results }) => results).filter((result) => result.flaky).length;
  const reasons = suites.flatMap(({ skipped }) => skipped.map(({ reason }) => reason));
  const disabled = reasons.filter((reason) => reason === "disabled").length;
  const parts = [
    `${passed} passed`,
    failed > 0 && `${failed} failed${flaky > 0 ? ` (${flaky} flaky)` : ""}`,
    error > 0 && counted(error, "error"),
    disabled > 0 && `${disabled} disabled`,
    reasons.length > disabled && `${reasons.length - disabled} not run (interrupted)`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function scoreText({ score }: CaseResult): string {
  return score === null ? "–" : score.toFixed(2);
}
