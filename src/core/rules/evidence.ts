import type { Rule, Subject } from "./definition.ts";
import { type Piece, piecesOf } from "./evidence/pieces.ts";
import { Sources } from "./evidence/sources.ts";
import { isPaused } from "./pause.ts";
import type { RuleResult } from "./types.ts";
import { count, excerpt, listed } from "./wording.ts";

export const EVIDENCE: Rule<"evidence"> = {
  key: "evidence",
  bit: 1,
  name: "Evidence",
  appliesTo: "answers that called tools and should cite",
  description: "0, 50, 75 or 100, by the citations that are backed.",
  whyNone: {
    short: "needs tool calls, and citations or --answer-format cited",
    full: "Evidence needs a shape that cites. Set the agent’s answer format to cited or structured in Settings, or send a citations list with answers that called tools.",
  },
  check: evidence,
};

function evidence({ turn, settings: { answerFormat: shape }, handoff }: Subject): RuleResult {
  if (turn.toolCalls.length === 0) return { score: null, finding: "No tool was called." };
  if (shape !== "cited" && shape !== "structured" && !turn.citations) {
    return { score: null, finding: "Evidence needs a shape that cites (cited or structured), or a citations list." };
  }
  if (turn.toolCalls.every((call) => call.name === handoff?.name)) {
    return { score: null, finding: "No tool was called but the handoff." };
  }
  if (isPaused(turn)) return { score: null, finding: "The turn is paused for approval." };
  if (!turn.captured && !turn.citations?.length) return { score: null, finding: "The answer's text was not captured." };
  const pieces = piecesOf(turn, shape);
  if (pieces.length === 0) return { score: 0, finding: "The answer cites nothing." };

  const sources = new Sources(turn.toolCalls, turn.documents);
  const annotated = new Set(turn.messages.flatMap((message) => message.annotations ?? []).map(keyOf));
  const quotesBySource = new Map<string, Set<string>>();
  const unbacked: Piece[] = [];
  for (const piece of pieces) {
    const backing = annotated.has(keyOf(piece)) ? sources.backingOfAnnotation(piece) : sources.backing(piece);
    if (!backing) {
      unbacked.push(piece);
      continue;
    }
    const quotes = quotesBySource.get(backing.source) ?? new Set();
    quotesBySource.set(backing.source, backing.quote === undefined ? quotes : quotes.add(backing.quote));
  }
  // A source counts once, or once for each passage quoted from it.
  let backed = 0;
  for (const quotes of quotesBySource.values()) backed += Math.max(1, quotes.size);

  if (backed === 0 && turn.toolCalls.some((call) => call.status === "ok" && call.result === undefined)) {
    return { score: null, finding: "The tool results were not captured, so the citations cannot be checked." };
  }
  const found = backed === 0 ? "No citation is" : `${count(backed, "citation is", "citations are")}`;
  const rest = unbacked.length === 0 ? "" : ` Not backed: ${listed(unbacked, describe)}.`;
  return {
    score: backed === 0 ? 50 : backed === 1 ? 75 : 100,
    finding: `${found} backed by a successful call or a document.${rest}`,
  };
}

function keyOf(piece: Piece): string {
  return JSON.stringify(piece);
}

function describe({ mark, toolCallId, documentId, url, query, quote, prose }: Piece): string {
  if (quote !== undefined) return `"${excerpt(quote)}"`;
  return mark === undefined
    ? excerpt(toolCallId ?? documentId ?? url ?? query ?? prose ?? "an empty citation")
    : `[${mark}]`;
}
