import type { Assessment } from "./assess.ts";

export const ALERT_STATES = ["ok", "pending", "firing", "resolved"] as const;
export type AlertState = (typeof ALERT_STATES)[number];

export interface Standing {
  state: AlertState;
  /** Breaches in a row. */
  streak: number;
}

export const CALM: Standing = { state: "ok", streak: 0 };

/** A check that could not judge its window changes nothing. */
export function advance(standing: Standing, outcome: Assessment["outcome"], consecutive: number): Standing {
  const firing = standing.state === "firing";
  if (outcome === "fine") return { state: firing ? "resolved" : "ok", streak: 0 };
  if (outcome !== "breach") return standing;
  const streak = standing.streak + 1;
  return { state: firing || streak >= consecutive ? "firing" : "pending", streak };
}
