/** Sampled scoring stops at this share of the day's budget. */
export const SAMPLED_SHARE = 0.8;

/** The day's tokens from which no further call starts; infinite without a budget. */
export function spendingLimit(dailyTokenBudget: number, sampled: boolean): number {
  if (dailyTokenBudget === 0) return Number.POSITIVE_INFINITY;
  return sampled ? dailyTokenBudget * SAMPLED_SHARE : dailyTokenBudget;
}
