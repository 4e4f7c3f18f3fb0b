import type { PairRow } from "../../store/schema/prompts.ts";

export const SIDES = ["default", "new"] as const;
export type Side = (typeof SIDES)[number];

export interface SideText {
  answer?: string;
  reason?: string;
  /** The evaluator and version that gave the score. */
  scorer?: string;
  /** The judge did not read the whole text. */
  cut?: true;
}

/** All of a pair that may quote its conversation. */
export interface PairText extends Partial<Record<Side, SideText>> {
  question?: string;
  note?: string | null;
  missingVariables?: string[];
  error?: string;
}

export const textOf = (pair: PairRow): PairText => JSON.parse(pair.text ?? "{}") as PairText;

/** An erased pair takes no more text. */
export function withText(pair: PairRow, changes: PairText): PairRow {
  return pair.conversationId === null ? pair : { ...pair, text: JSON.stringify({ ...textOf(pair), ...changes }) };
}
