import type { Turn } from "../conversation/types.ts";
import type { FoundHandoff } from "./handoff.ts";
import type { RuleResult } from "./types.ts";

/** `handoff` is the one that ends the turn, if any does. */
export function completion(turn: Turn, handoff: FoundHandoff | undefined): RuleResult {
  if (turn.status === "failed") return { score: 0, finding: "The agent failed." };
  if (turn.status === "stopped") return { score: 0, finding: "The agent was stopped before it finished." };
  if (handoff?.to === "agent") return { score: 100, finding: `Handed to another agent (${handoff.name}).` };
  if (handoff) return { score: 50, finding: `Handed to a person (${handoff.name}).` };
  if (turn.status === "needs_human") return { score: 50, finding: "The agent needs a person to go on." };
  if (!turn.captured) return { score: null, finding: "The answer's text was not captured." };
  if (turn.answer.trim() === "") return { score: 0, finding: "The agent gave no answer." };
  return { score: 100, finding: "The agent answered." };
}
