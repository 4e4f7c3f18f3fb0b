export const SKIP_CAUSES = ["not_drawn", "budget", "imported", "not_captured", "switched_off"] as const;
export type SkipCause = (typeof SKIP_CAUSES)[number];

export const SKIP_REASONS: Record<SkipCause, string> = {
  not_drawn: "Not drawn for this evaluator's sample.",
  budget: "The day's token budget had no room for it.",
  imported: "Imported without judges.",
  not_captured: "Its text, or some of its steps, were not captured.",
  switched_off: "The judge was switched off before it got to this.",
};

export const WAITING_FOR_BUDGET = "It waits for room in the daily token budget. Raising the budget resumes it at once.";
