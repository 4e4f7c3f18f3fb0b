import type { AnswerSnapshot, Exchange } from "../evaluators/snapshot.ts";
import { cut, cutAll, fairLength } from "../judging/cut.ts";
import { delimit, group } from "../judging/delimit.ts";
import { fillPrompt, placeholdersOf } from "./variables.ts";

/** In characters: for the turn that is answered, for the turns before it, and for all variables' values. */
const TURN_LIMIT = 48_000;
const EARLIER_LIMIT = 24_000;
const VALUES_LIMIT = 400_000;
const MOST_FINDINGS = 100;

const NO_TOOLS = "No tool can be run now. Answer from the above, as you would have after these calls.";

export interface Replay {
  messages: { role: "system" | "user" | "assistant"; content: string }[];
  missingVariables: string[];
}

const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value ?? ""));

/** A user's message, followed by an incident's facts and what the tools found at the time. */
function asked({ question, toolFindings }: Exchange, facts: string, limit: number): string {
  const findings = toolFindings.slice(-MOST_FINDINGS);
  const texts = findings.flatMap((finding) => [asText(finding.arguments), finding.result ?? ""]);
  const [shownQuestion, shownFacts, ...shown] = cutAll([question, facts, ...texts], limit);
  const calls = findings.flatMap(({ name, status }, index) => [
    delimit("tool_call", shown[2 * index] ?? "", { name }),
    delimit("result", shown[2 * index + 1] ?? "", { status: status === "error" ? status : undefined }),
  ]);
  const parts = [shownQuestion, shownFacts && delimit("facts", shownFacts), calls.length > 0 && group("tools", calls)];
  return parts.filter(Boolean).join("\n\n") || "(This run began without a message.)";
}

function filled(prompt: string, { promptVariables }: AnswerSnapshot): ReturnType<typeof fillPrompt> {
  const valueLimit = VALUES_LIMIT / Math.max(1, placeholdersOf(prompt).length);
  return fillPrompt(prompt, promptVariables, (value) => cut(value, valueLimit));
}

/**
 * What the judge reads of either side's answer. Both are held to the present default's instructions: held to its own, a
 * prompt that drops a rule could not be found to break it.
 */
export function judgedReplay(defaultPrompt: string, snapshot: AnswerSnapshot, answer: string): AnswerSnapshot {
  return { ...snapshot, instructions: filled(defaultPrompt, snapshot).text, answer };
}

/** What a model is given to answer once more under `prompt`. It never sees the answer that was given at the time. */
export function replayOf(prompt: string, snapshot: AnswerSnapshot): Replay {
  const system = filled(prompt, snapshot);
  const earlier = snapshot.earlierTurns.flatMap((turn) => [
    { role: "user" as const, content: asked(turn, "", EARLIER_LIMIT) },
    { role: "assistant" as const, content: turn.answer || "(No answer.)" },
  ]);
  const each = fairLength(
    earlier.map(({ content }) => content.length),
    EARLIER_LIMIT,
  );
  const last = asked(snapshot, snapshot.facts === null ? "" : asText(snapshot.facts), TURN_LIMIT);
  return {
    messages: [
      { role: "system", content: system.text },
      ...earlier.map(({ role, content }) => ({ role, content: cut(content, each) })),
      { role: "user", content: snapshot.toolFindings.length > 0 ? `${last}\n\n${NO_TOOLS}` : last },
    ],
    missingVariables: system.missing,
  };
}
