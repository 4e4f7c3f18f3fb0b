import type { ResponseOf } from "../../../api/endpoint.ts";
import type { BudgetView } from "../../../api/usage.ts";
import type { getWork } from "../../../api/work.ts";
import { plural } from "../../ui/format.ts";

export const budgetIsShort = ({ status }: BudgetView): boolean => status === "sampling_stopped" || status === "used_up";

/** Empty where the budget has turned nothing away. */
export function overBudgetSentence(work: ResponseOf<typeof getWork> | undefined): string {
  const { waitingForBudget: waiting = 0, skippedForBudget: skipped = 0 } = work ?? {};
  const waits = `${plural(waiting, "score waits", "scores wait")} for room in the token budget`;
  if (skipped === 0) return waiting > 0 ? `${waits}.` : "";
  return waiting > 0
    ? `${waits}, and ${plural(skipped, "was", "were")} skipped.`
    : `${plural(skipped, "score was", "scores were")} skipped for lack of token budget.`;
}
