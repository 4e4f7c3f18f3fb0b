/** Stands for a missing value, which is never shown as 0. */
export const DASH = "–";

type Maybe = number | null | undefined;

function formatter(options: Intl.NumberFormatOptions): (value: Maybe) => string {
  const format = new Intl.NumberFormat("en", options);
  return (value) => (value === null || value === undefined ? DASH : format.format(value));
}

/** 12,345 */
export const formatCount = formatter({ maximumFractionDigits: 0 });
/** 12.3K */
export const formatCompact = formatter({ notation: "compact", maximumFractionDigits: 1 });
/** A mean on the 0–100 or 0–5 scale: 87.5 */
export const formatScore = formatter({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
/** A score on the 0–1 scale: 0.88 */
export const formatFraction = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
/** 87.5, but 100 */
export const formatNumber = formatter({ maximumFractionDigits: 1 });
/** A share of 1: 12.5% */
export const formatPercent = formatter({ style: "percent", maximumFractionDigits: 1 });
/** +1.5 */
export const formatChange = formatter({ signDisplay: "exceptZero", maximumFractionDigits: 1 });

const dollarsAndCents = formatter({ style: "currency", currency: "USD" });
const smallDollars = formatter({
  style: "currency",
  currency: "USD",
  minimumSignificantDigits: 2,
  maximumSignificantDigits: 2,
});

/** $1,204.50, but $0.0031, since one answer often costs less than a cent. */
export function formatDollars(value: Maybe): string {
  return value && Math.abs(value) < 0.1 ? smallDollars(value) : dollarsAndCents(value);
}

/** 1 answer, 1,200 answers */
export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : many}`;
}

/** The start of "3 of 50 answers": None, 3 or All. */
export function formatPart(part: number, whole: number): string {
  if (part === 0) return "None";
  return part === whole && whole > 1 ? "All" : formatCount(part);
}

export function formatDuration(ms: Maybe): string {
  if (ms === null || ms === undefined) return DASH;
  if (ms < 1000) return `${formatCount(ms)} ms`;
  if (ms < 120_000) return `${formatNumber(ms / 1000)} s`;
  return ms < 7_200_000 ? `${formatCount(ms / 60_000)} min` : `${formatNumber(ms / 3_600_000)} h`;
}

function yearUnlessCurrent(date: Date): "numeric" | undefined {
  return date.getUTCFullYear() === new Date().getUTCFullYear() ? undefined : "numeric";
}

/** A day of the API (2026-01-31) as Jan 31, with its year unless that is the present one. */
export function formatDay(day: string): string {
  const date = new Date(day.slice(0, 10));
  return date.toLocaleDateString("en", {
    month: "short",
    day: "numeric",
    year: yearUnlessCurrent(date),
    timeZone: "UTC",
  });
}

export function formatDayRange({ from, to }: { from: string; to: string }): string {
  return from === to ? formatDay(from) : `${formatDay(from)} – ${formatDay(to)}`;
}

/** Jan 31, 14:05. On a page, `Time` supplies the project's zone. */
export function formatTime(time: string, timeZone: string): string {
  const date = new Date(time);
  return date.toLocaleString("en", {
    year: yearUnlessCurrent(date),
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
    timeZone,
  });
}
