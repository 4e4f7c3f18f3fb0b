import type { Rating, Source } from "../../core/conversation/types.ts";
import type { RuleKey, SignalKind } from "../../core/rules/types.ts";

export const SOURCE_LABELS: Record<Source, string> = {
  team_chat: "Team chat",
  personal_chat: "Personal chat",
  automation: "Automation",
  incident_rca: "Incident RCA",
};

export const RULE_LABELS: Record<RuleKey, string> = {
  toolSuccess: "Tool success",
  evidence: "Evidence",
  queryValidity: "Query validity",
  answerFormat: "Answer format",
  completion: "Completion",
  feedback: "Feedback",
};

export const SIGNAL_LABELS: Record<SignalKind, string> = {
  unsupported_value: "Unsupported value",
  repeated_reply: "Repeated reply",
  tool_loop: "Tool loop",
};

export const RATING_LABELS: Record<Rating, string> = { helpful: "Helpful", not_helpful: "Not helpful" };

/** Labels as the `data` of a Select. */
export function optionsOf(labels: Record<string, string>): { value: string; label: string }[] {
  return Object.entries(labels).map(([value, label]) => ({ value, label }));
}
