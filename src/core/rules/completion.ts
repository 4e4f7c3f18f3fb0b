import type { Rule, Subject } from "./definition.ts";
import { isErrorText } from "./error-answer.ts";
import { isPaused } from "./pause.ts";
import type { RuleResult } from "./types.ts";
import { excerpt } from "./wording.ts";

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

const STOPS = {
  token_limit: "The answer was cut off by the token limit",
  filter: "The answer was stopped by a filter",
  error: "The request to the model failed",
};
const PAUSED: RuleResult = { score: 100, finding: "The turn is paused for approval." };

function completion({ turn, handoff: last }: Subject): RuleResult {
  const handoff = last?.endsTurn ? last : undefined;
  // Frameworks pause by throwing, so a paused run may also be marked as failed.
  if (turn.stopReason === "approval") return PAUSED;
  if (turn.stopReason) {
    const detail = turn.stopDetail ? ` (${excerpt(turn.stopDetail, 160)})` : "";
    return { score: 0, finding: `${STOPS[turn.stopReason]}${detail}.` };
  }
  if (turn.status === "failed") return { score: 0, finding: "The agent failed." };
  if (turn.status === "stopped") return { score: 0, finding: "The agent was stopped before it finished." };
  if (handoff?.to === "agent") return { score: 100, finding: `Handed to another agent (${handoff.name}).` };
  if (handoff) return { score: 50, finding: `Handed to a person (${handoff.name}).` };
  if (turn.status === "needs_human") return { score: 50, finding: "The agent needs a person to go on." };
  if (!turn.captured) return { score: null, finding: "The answer's text was not captured." };
  if (turn.finalTool) return { score: 100, finding: `The agent finished through ${turn.finalTool}.` };
  if (isPaused(turn)) return PAUSED;
  if (isErrorText(turn.answer, turn.question)) {
    return { score: 0, finding: `The answer is an error's text (${excerpt(turn.answer)}).` };
  }
  if (turn.answer.trim() === "") return { score: 0, finding: "The agent gave no answer." };
  return { score: 100, finding: "The agent answered." };
}
