import type { Rule, Subject } from "./definition.ts";
import type { RuleResult } from "./types.ts";

export const COMPLETION: Rule<"completion"> = {
  key: "completion",
  bit: 4,
  name: "Completion",
  appliesTo: "every answer",
  description: "0, 50 or 100, by how the turn ended.",
  whyNone: {
    short: "no answer's text was captured",
    full: "No answer’s text or status was captured. Switch content capture on in the sender.",
  },
  check: completion,
};

function completion({ turn, handoff: last }: Subject): RuleResult {
  const handoff = last?.endsTurn ? last : undefined;
  if (turn.status === "failed") return { score: 0, finding: "The agent failed." };
  if (turn.status === "stopped") return { score: 0, finding: "The agent was stopped before it finished." };
  if (handoff?.to === "agent") return { score: 100, finding: `Handed to another agent (${handoff.name}).` };
  if (handoff) return { score: 50, finding: `Handed to a person (${handoff.name}).` };
  if (turn.status === "needs_human") return { score: 50, finding: "The agent needs a person to go on." };
  if (!turn.captured) return { score: null, finding: "The answer's text was not captured." };
  if (turn.answer.trim() === "") return { score: 0, finding: "The agent gave no answer." };
  return { score: 100, finding: "The agent answered." };
}
