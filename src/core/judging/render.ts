import { isAgentMessage } from "../conversation/turns.ts";
import type { Turn } from "../conversation/types.ts";
import { cut, cutMark, fairLength } from "./cut.ts";
import { delimit, group } from "./delimit.ts";

/** In characters: about 6,000 tokens of English. */
export const TRANSCRIPT_LIMIT = 24_000;
/** Rather than cut texts below this length, whole turns or tool calls are left out. */
const SHORTEST_CUT = 240;
/** A question or an answer may be this many times as long as a tool's result before it is cut. */
const SPEECH_WEIGHT = 4;
const MARK_ROOM = 60;

export type TurnPart = "question" | "tools" | "documents" | "guardrails" | "answer";
const ALL_PARTS: readonly TurnPart[] = ["question", "tools", "documents", "guardrails", "answer"];

export interface RenderOptions {
  /** In characters, tags included; by default TRANSCRIPT_LIMIT. */
  limit?: number;
  /** By default all. */
  parts?: readonly TurnPart[];
}

interface Piece {
  tag: string;
  text: string;
  attributes?: Record<string, string | undefined>;
  weight: number;
}

/** One turn as delimited text: `<question>`, `<tool_call>`s each with its `<result>`, `<document>`s, `<answer>`. */
export function renderTurn(turn: Turn, { limit = TRANSCRIPT_LIMIT, parts = ALL_PARTS }: RenderOptions = {}): string {
  return renderPieces(piecesOf(turn, parts), limit);
}

/**
 * Turns as delimited text, each in `<turn number="N">`, counted from `firstNumber` (1). Past the limit the longest
 * texts are cut, tool results first; then turns from the middle are left out. Each cut is marked.
 */
export function renderTurns(turns: readonly Turn[], options: RenderOptions & { firstNumber?: number } = {}): string {
  const { limit = TRANSCRIPT_LIMIT, parts = ALL_PARTS, firstNumber = 1 } = options;
  const all = turns.map((turn, index) => {
    const attributes = { number: firstNumber + index, agent: turn.agent };
    return { attributes, frame: group("turn", [], attributes).length + 2, pieces: piecesOf(turn, parts) };
  });
  const { head, tail, mark } = keepEnds(all, limit, "turns", ({ frame, pieces }) => {
    return frame + Math.min(sum(pieces.map(leastSize)), limit / 4);
  });
  const kept = [...head, ...tail];
  const sizes = kept.map(({ pieces }) => sum(pieces.map((piece) => frameSize(piece) + piece.text.length)));
  const each = fairLength(sizes, limit - sum(kept.map(({ frame }) => frame)) - mark.length);
  const render = ({ pieces, attributes }: (typeof all)[number]): string =>
    group("turn", [renderPieces(pieces, each)], attributes);
  return [...head.map(render), mark, ...tail.map(render)].filter(Boolean).join("\n");
}

function piecesOf(turn: Turn, parts: readonly TurnPart[]): Piece[] {
  const pieces: Piece[] = [];
  const add = (part: TurnPart, tag: string, text: string, attributes?: Piece["attributes"]): void => {
    const weight = part === "question" || part === "answer" ? SPEECH_WEIGHT : 1;
    if (parts.includes(part)) pieces.push({ tag, text, attributes, weight });
  };
  if (turn.question !== "") add("question", "question", turn.question);
  for (const { name, arguments: given = "", result, status } of turn.toolCalls) {
    add("tools", "tool_call", typeof given === "string" ? given : JSON.stringify(given), { name });
    if (result !== undefined) add("tools", "result", result, { status: status === "error" ? status : undefined });
  }
  for (const { id, title, url, content } of turn.documents)
    add("documents", "document", content ?? "", { id, title, url });
  for (const { name, triggered, reason } of turn.guardrails) {
    add("guardrails", "guardrail", reason ?? "", { name, triggered: triggered ? "yes" : "no" });
  }
  const said = turn.messages.filter((message) => isAgentMessage(message) && message.content.trim() !== "");
  const before = turn.answer === "" || !turn.captured ? said : said.slice(0, -1);
  if (before.length > 0) add("answer", "agent_note", before.map((message) => message.content).join("\n\n"));
  add("answer", "answer", turn.answer, { captured: turn.captured ? undefined : "no" });
  return pieces;
}

function renderPieces(pieces: readonly Piece[], limit: number): string {
  const { head, tail, mark } = keepEnds(pieces, limit, "tool calls, results or documents", leastSize);
  const kept = [...head, ...tail];
  // A piece of weight 4 takes four equal shares of the room.
  const shares = kept.flatMap(({ text, weight }) => Array<number>(weight).fill(Math.ceil(text.length / weight)));
  const fits = sum(kept.map((piece) => frameSize(piece) + piece.text.length)) + mark.length <= limit;
  const share = fits ? Number.POSITIVE_INFINITY : fairLength(shares, limit - sum(kept.map(frameSize)) - mark.length);
  const render = ({ tag, text, attributes, weight }: Piece): string =>
    delimit(tag, cut(text, share * weight), attributes);
  return [...head.map(render), mark, ...tail.map(render)].filter(Boolean).join("\n");
}

/** Takes items from both ends in turn while they fit; the first and the last always stay. */
function keepEnds<T>(
  items: readonly T[],
  limit: number,
  things: string,
  sizeOf: (item: T) => number,
): { head: T[]; tail: T[]; mark: string } {
  let start = 0;
  let end = items.length;
  let room = sum(items.map(sizeOf)) <= limit ? limit : limit - MARK_ROOM;
  for (let taken = 0; start < end; taken++) {
    const fromEnd = taken % 2 === 0;
    room -= sizeOf(items[fromEnd ? end - 1 : start] as T);
    if (room < 0 && taken >= 2) break;
    if (fromEnd) end--;
    else start++;
  }
  return { head: items.slice(0, start), tail: items.slice(end), mark: start < end ? cutMark(end - start, things) : "" };
}

const frameSize = ({ tag, attributes }: Piece): number => group(tag, [], attributes).length + 2;
const leastSize = (piece: Piece): number => frameSize(piece) + Math.min(piece.text.length, SHORTEST_CUT * piece.weight);
const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
