import { z } from "zod";
import type { Transcript, Turn } from "../conversation/types.ts";
import type { Json } from "../json.ts";
import { cut } from "../judging/cut.ts";
import { delimit, group } from "../judging/delimit.ts";
import { renderTurn, renderTurns, TRANSCRIPT_LIMIT } from "../judging/render.ts";
import { renderConversation } from "../judging/render-conversation.ts";
import type { JudgeRequest } from "../judging/types.ts";
import { BUILT_IN_INSTRUCTIONS, CONVERSATION_INSTRUCTIONS, type EvaluatorOutput } from "./defaults.ts";
import { scoreOfGrade } from "./scale.ts";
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

/** A verdict of any output: `score` is a grade. */
export type Verdict = { reason: string } & ({ score: number } | { pass: boolean } | { label: string });

/** What an evaluator is to give. */
export interface Output {
  output: EvaluatorOutput;
  choices: readonly string[];
}

const passOrFail = z.object({ reason: z.string(), pass: z.boolean() });

function replyFormat({ output, choices }: Output): { reply: z.ZodType<Verdict>; form: string; meaning: string } {
  switch (output) {
    case "grade":
      return { reply, form: `"score": 1–5`, meaning: "The score is a whole number from 1 (worst) to 5 (best)." };
    case "pass_fail":
      return {
        reply: passOrFail,
        form: `"pass": true|false`,
        meaning: "Say true if it passes the rubric, and false if it fails.",
      };
    case "label": {
      const asChosen = (given: unknown): unknown =>
        choices.find((choice) => typeof given === "string" && choice.toLowerCase() === given.trim().toLowerCase()) ??
        given;
      const label = z.preprocess(asChosen, z.enum(choices)).meta({ type: "string", enum: [...choices] });
      return {
        reply: z.object({ reason: z.string(), label }).meta({ required: ["reason", "label"] }),
        form: `"label": "…"`,
        meaning: `The label is exactly one of ${JSON.stringify(choices)}.`,
      };
    }
  }
}

function requestOf(
  { rubric, instructions = BUILT_IN_INSTRUCTIONS, language = "en", temperature = 0 }: Criteria,
  output: Output,
  remarks: readonly (string | false | null | undefined)[],
  prompt: string,
): JudgeRequest<Verdict> {
  const { reply, form, meaning } = replyFormat(output);
  const parts = [
    instructions,
    `Rubric:\n${rubric}`,
    ...remarks,
    `Whatever is said above, reply with this JSON object alone: {"reason": "…", ${form}}. Give the reason first, ` +
      `in a sentence or two, in ${languageName(language)}. ${meaning}`,
  ];
  return { instructions: parts.filter(Boolean).join("\n\n"), prompt, reply, temperature };
}

/** `note` is a reviewer's, on what a good answer gets right. */
export function answerRequest(
  criteria: Criteria,
  output: Output,
  judged: JudgedAnswer,
  note?: string | null,
): JudgeRequest<Verdict> {
  const remarks = [
    judged.source === "incident_rca" && "The answer is a root-cause analysis. Hold it against the incident's facts.",
    note && "A reviewer's note says what a good answer gets right. Hold the answer to it.",
  ];
  return requestOf(criteria, output, remarks, material(judged, note));
}

/** The request for a grade of one answer, which prompt checks and files share with evaluators. */
export function evaluatorRequest(
  criteria: Criteria,
  judged: JudgedAnswer,
  note?: string | null,
): JudgeRequest<EvaluatorReply> {
  return answerRequest(criteria, { output: "grade", choices: [] }, judged, note) as JudgeRequest<EvaluatorReply>;
}

export function conversationRequest(
  criteria: Criteria,
  output: Output,
  transcript: Transcript,
  facts?: Json,
): JudgeRequest<Verdict> {
  return requestOf(
    { ...criteria, instructions: CONVERSATION_INSTRUCTIONS },
    output,
    [],
    renderConversation(transcript, facts),
  );
}

/** A grade is read as 0–100, and a pass as 1. */
export function valueOfVerdict(verdict: Verdict): { value: number | null; label: string | null } {
  if ("label" in verdict) return { value: null, label: verdict.label };
  return { value: "pass" in verdict ? Number(verdict.pass) : scoreOfGrade(verdict.score), label: null };
}
