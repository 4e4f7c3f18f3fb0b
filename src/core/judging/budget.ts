/** Sampled scoring stops at this share of the day's budget. */
const SAMPLED_SHARE = 0.8;

/** The day's tokens from which no further call starts; infinite without a budget. */
export function spendingLimit(dailyTokenBudget: number, sampled: boolean): number {
  if (dailyTokenBudget === 0) return Number.POSITIVE_INFINITY;
  return sampled ? dailyTokenBudget * SAMPLED_SHARE : dailyTokenBudget;
}

/** Room for a day that is a little busier. */
const HEADROOM = 0.9;

/** The share, up to 1, of a day's sample that the budget has room for beside that day's other calls. */
export function fittingShare(dailyTokenBudget: number, sampleTokens: number, otherTokens: number): number {
  const room = Math.max(0, spendingLimit(dailyTokenBudget, true) - otherTokens);
  return room >= sampleTokens ? 1 : (room * HEADROOM) / sampleTokens;
}

/** `percent × share`, rounded down to two digits. */
export function fittingPercent(percent: number, share: number): number {
  const exact = percent * share;
  if (exact === 0) return 0;
  const step = 10 ** (Math.floor(Math.log10(exact)) - 1);
  return Number((Math.floor(exact / step + 1e-9) * step).toPrecision(2));
}
