import type { CheckView, PairView } from "../../api/checks.ts";
import { isoTime } from "../../core/days.ts";
import { found } from "../../core/errors.ts";
import { type CheckFigures, regressionOutcome } from "../../core/gate/progress.ts";
import { checkById } from "../../store/prompts/checks.ts";
import type { CheckRow, PairRow } from "../../store/schema/prompts.ts";
import type { Reader } from "../../store/store.ts";
import { type Side, textOf } from "./pair-text.ts";

export async function requireCheck(reader: Reader, projectKey: number, id: string): Promise<CheckRow> {
  return found(await checkById(reader, projectKey, id), `check ${id}`);
}

export const figuresOf = (check: CheckRow): CheckFigures => JSON.parse(check.figures) as CheckFigures;

/** It holds no conversation text, so a viewer may see it. */
export function checkView(check: CheckRow): CheckView {
  const { id, promptId, promptName, version, agent, purpose, method, status, verdict, margin } = check;
  return {
    ...{ id, promptId, promptName, version, agent, purpose, method, status, verdict, margin },
    against: { promptId: check.defaultPromptId, promptName: check.defaultPromptName, version: check.defaultVersion },
    ...figuresOf(check),
    askedIfBetter: check.askBetter === 1,
    error: check.error,
    startedBy: check.startedBy,
    createdAt: isoTime(check.createdAt),
    finishedAt: check.finishedAt === null ? null : isoTime(check.finishedAt),
  };
}

export function pairView(check: CheckRow, pair: PairRow): PairView {
  const { position, status, answerId, model } = pair;
  const text = textOf(pair);
  const scored = status === "scored";
  const side = (which: Side): PairView[Side] => ({
    answer: text[which]?.answer ?? null,
    score: pair[`${which}Score`],
    reason: text[which]?.reason ?? null,
    cut: text[which]?.cut ?? false,
    tokens: pair[`${which}Tokens`],
  });
  return {
    ...{ number: position + 1, status, answerId, model, question: text.question ?? null },
    counted: scored && pair.counted === 1 && position < check.readUpTo,
    regression: pair.regression ? { note: text.note ?? null, outcome: regressionOutcome(pair, check.threshold) } : null,
    default: side("default"),
    new: side("new"),
    difference: scored ? (pair.newScore as number) - (pair.defaultScore as number) : null,
    missingVariables: text.missingVariables ?? [],
    error: status === "lost" ? (text.error ?? null) : null,
  };
}
