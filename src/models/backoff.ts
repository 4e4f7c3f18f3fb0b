import type { Fault } from "./types.ts";

const FIRST_WAIT_MS = 400;
const LONGEST_WAIT_MS = 30_000;
/** Fewer failures in a row than this may be about single requests, and hold up no others. */
const OUTAGE_AFTER = 3;

/** How long to leave one provider alone after faults that will pass. */
export class Backoff {
  /** No call starts before this time. */
  until = 0;
  successes = 0;
  private failures = 0;
  private rounds = 0;
  private roundEnds = 0;

  succeeded(): void {
    this.successes++;
    this.failures = 0;
    this.rounds = 0;
  }

  /** Gives the time at which the call that failed may be tried again. */
  failed({ kind, retryAfterMs }: Fault, now: number): number {
    // Calls that were under way together fail together, and count as one round.
    if (now >= this.roundEnds) {
      const wait = Math.min(FIRST_WAIT_MS * 2 ** this.rounds++, LONGEST_WAIT_MS);
      this.roundEnds = now + Math.round(retryAfterMs ?? wait * (1 + Math.random() / 4));
    }
    const retryAt = retryAfterMs === undefined ? this.roundEnds : now + retryAfterMs;
    if (++this.failures >= OUTAGE_AFTER || kind === "rate_limit" || retryAfterMs !== undefined) {
      this.until = Math.max(this.until, retryAt);
    }
    return retryAt;
  }
}
