import { z } from "zod";
import type { Turn } from "../conversation/types.ts";
import { cut } from "../judging/cut.ts";
import { delimit, group } from "../judging/delimit.ts";
import { renderTurn, renderTurns, TRANSCRIPT_LIMIT } from "../judging/render.ts";
import type { JudgeRequest } from "../judging/types.ts";
import { BUILT_IN_INSTRUCTIONS } from "./defaults.ts";
import type { Exchange, JudgedAnswer } from "./snapshot.ts";

const reply = z.object({ reason: z.string(), score: z.number().int().min(1).max(5) });
/** Read its `score` with `scoreOfGrade`. */
export type EvaluatorReply = z.output<typeof reply>;

/** What an evaluator judges by. */
export interface Criteria {
  rubric: string;
  /** By default the built-in ones. */
  instructions?: string;
  /** Of the reason, as a BCP 47 tag; by default English. */
  language?: string;
  temperature?: number;
}

/** The earlier turns get what the judged one leaves of the limit, and at least this much. */
const LEAST_FOR_EARLIER = TRANSCRIPT_LIMIT / 4;
const FACTS_LIMIT = TRANSCRIPT_LIMIT / 2;

let languageNames: Intl.DisplayNames | undefined;

function languageName(tag: string): string {
  languageNames ??= new Intl.DisplayNames(["en"], { type: "language", fallback: "none" });
  try {
    const name = languageNames.of(tag);
    return name ? `${name} (${tag})` : tag;
  } catch {
    // A tag of the right shape can still be one that Intl refuses.
    return tag;
  }
}

function turnOf({ question, toolFindings, answer }: Exchange): Turn {
  const toolCalls = toolFindings.map((finding) => ({ ...finding, result: finding.result ?? undefined }));
  return { question, toolCalls, answer, captured: true, messages: [], documents: [], guardrails: [] };
}

function material(judged: JudgedAnswer, note: string | null | undefined): string {
  const { facts, earlierTurns, source } = judged;
  const factsText = facts === null ? "" : cut(typeof facts === "string" ? facts : JSON.stringify(facts), FACTS_LIMIT);
  const room = TRANSCRIPT_LIMIT - factsText.length;
  const last = renderTurn(turnOf(judged), { limit: room - (earlierTurns.length > 0 ? LEAST_FOR_EARLIER : 0) });
  const parts = [
    factsText && delimit(source === "incident_rca" ? "incident_facts" : "facts", factsText),
    earlierTurns.length > 0 &&
      group("earlier_turns", [renderTurns(earlierTurns.map(turnOf), { limit: room - last.length })]),
    note && delimit("reviewer_note", note),
    group("turn_to_grade", [last]),
  ];
  return parts.filter(Boolean).join("\n\n");
}

/** The one request of every evaluator. `note` is a reviewer's, on what a good answer gets right. */
export function evaluatorRequest(
  { rubric, instructions = BUILT_IN_INSTRUCTIONS, language = "en", temperature = 0 }: Criteria,
  judged: JudgedAnswer,
  note?: string | null,
): JudgeRequest<EvaluatorReply> {
  const parts = [
    instructions,
    `Rubric:\n${rubric}`,
    judged.source === "incident_rca" && "The answer is a root-cause analysis. Hold it against the incident's facts.",
    note && "A reviewer's note says what a good answer gets right. Hold the answer to it.",
    `Whatever is said above, reply with this JSON object alone: {"reason": "…", "score": 1–5}. Give the reason first, ` +
      `in a sentence or two, in ${languageName(language)}. The score is a whole number from 1 (worst) to 5 (best).`,
  ];
  return { instructions: parts.filter(Boolean).join("\n\n"), prompt: material(judged, note), reply, temperature };
}
