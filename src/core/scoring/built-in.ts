import { RULE_KEYS, SIGNAL_KINDS } from "../rules/registry.ts";
import { OUTCOME } from "./metric.ts";

/** The ids that no score or custom rule may take. `success` and `risk` are kept for the product's own judges. */
export const BUILT_IN_IDS: ReadonlySet<string> = new Set([
  ...["rules", ...RULE_KEYS, ...SIGNAL_KINDS],
  ...["handoffs", "turns", "tokens", "latency", "cost", OUTCOME.id, "score", "success", "risk"],
]);
