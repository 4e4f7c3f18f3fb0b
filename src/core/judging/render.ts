import type { ToolDefinition } from "../tool-definitions/definitions.ts";
import { cut, cutMark, fairLength } from "./cut.ts";
import { delimit, group } from "./delimit.ts";
import { type Piece, RANKS } from "./pieces.ts";

/** What the agent was given to work with. */
export interface Briefing {
  instructions?: string;
  tools?: ToolDefinition[];
}

/** Pieces that belong together, such as a turn's. Without a tag they stand bare. */
export interface Section {
  tag?: string;
  attributes?: Record<string, string | number | undefined>;
  pieces: readonly Piece[];
}

/** All that a judge reads about one subject. Only `turns` can be left out whole. */
export interface Material extends Briefing {
  before: readonly Section[];
  turns: readonly Section[];
  after: readonly Section[];
}

export interface Rendered {
  text: string;
  /** Something was cut or left out. */
  cut: boolean;
}

/** Rather than cut texts below this length, whole turns or tool calls are left out. */
const SHORTEST_CUT = 240;
/** What people and the agent said is kept this many times as long. */
const SPEECH_WEIGHT = 4;
const MARK_ROOM = 60;
/** However long the instructions are, the conversation gets this share of the room if it needs it. */
const LEAST_SHARE = 0.2;

const linesOf = (tools: readonly ToolDefinition[]): string => tools.map((tool) => JSON.stringify(tool)).join("\n");
const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
const frameSize = ({ tag, attributes }: Omit<Section, "pieces">): number =>
  tag ? group(tag, [], attributes).length + 2 : 0;
const wholeSize = (section: Section): number =>
  frameSize(section) + sum(section.pieces.map((piece) => frameSize(piece) + piece.text.length));

/**
 * The material as delimited text of about `limit` characters at most. What repeats from one conversation to the next
 * comes first, so that providers can cache it. Old tool results are cut first, and the agent's instructions last.
 */
export function render(material: Material, limit: number): Rendered {
  const { instructions = "", tools = [], before, turns, after } = material;
  const sections = [...before, ...turns, ...after];
  const needed = sum(sections.map(wholeSize));
  const told = cut(
    instructions,
    limit - Math.min(needed + linesOf(tools).length + MARK_ROOM, limit * LEAST_SHARE) - MARK_ROOM,
  );
  const head = told && delimit("agent_instructions", told);
  const room = limit - head.length;
  const listed = renderTools(tools, sections, Math.max(room - needed, room / 2));
  const body = renderSections(material, room - listed.text.length - 2);
  return {
    text: [head, listed.text, body.text].filter(Boolean).join("\n"),
    cut: told !== instructions || listed.cut || body.cut,
  };
}

/** Where not all fit, the tools that were never called are only named. */
function renderTools(tools: readonly ToolDefinition[], sections: readonly Section[], limit: number): Rendered {
  if (tools.length === 0) return { text: "", cut: false };
  const whole = linesOf(tools);
  const room = limit - MARK_ROOM;
  if (whole.length <= room) return { text: delimit("tool_definitions", whole), cut: false };
  const called = new Set(sections.flatMap(({ pieces }) => pieces.map(({ attributes }) => attributes?.name)));
  const others = tools.flatMap(({ name }) => (called.has(name) ? [] : name));
  const named = others.length > 0 ? `\n${cutMark(others.length, "definitions")} ${others.join(", ")}` : "";
  const text = linesOf(tools.filter(({ name }) => called.has(name))) + named;
  return { text: delimit("tool_definitions", cut(text, room)), cut: true };
}

function renderSections({ before, turns, after }: Material, limit: number): Rendered {
  const all = [...before, ...turns, ...after];
  const fits = sum(all.map(wholeSize)) <= limit;
  const shortest = fits ? Number.POSITIVE_INFINITY : Math.max(MARK_ROOM, Math.min(SHORTEST_CUT, limit / 60));
  const leastLength = ({ text, rank }: Piece): number =>
    Math.min(text.length, Math.floor(shortest * (rank === "speech" || rank === "instructions" ? SPEECH_WEIGHT : 1)));
  const leastSize = (piece: Piece): number => frameSize(piece) + leastLength(piece);
  const leastOf = ({ pieces }: Section): number => sum(pieces.map(leastSize));
  const claim = (section: Section): number => frameSize(section) + Math.min(leastOf(section), limit / 4);

  const forTurns = fits ? Number.POSITIVE_INFINITY : limit - sum([...before, ...after].map(claim));
  const { head, tail, mark } = keepEnds(turns, forTurns, "turns", claim);
  const kept = [...before, ...head, ...tail, ...after];
  const room = limit - sum(kept.map(frameSize)) - mark.length - 1;
  const each = fits ? Number.POSITIVE_INFINITY : fairLength(kept.map(leastOf), room);
  const ends = kept.map(({ pieces }) => keepEnds(pieces, each, "tool calls, results or documents", leastSize));
  const pieces = ends.flatMap((end) => [...end.head, ...end.tail]);
  const marks = sum(ends.map((end) => end.mark.length + 1));
  const lengths = shareOut(pieces, leastLength, room - marks - sum(pieces.map(leastSize)));

  const show = (piece: Piece): string => delimit(piece.tag, cut(piece.text, lengths.get(piece) ?? 0), piece.attributes);
  const texts = kept.map(({ tag, attributes }, index) => {
    const end = ends[index] as (typeof ends)[number];
    const parts = [...end.head.map(show), end.mark, ...end.tail.map(show)].filter(Boolean);
    return tag ? group(tag, parts, attributes) : parts.join("\n");
  });
  texts.splice(before.length + head.length, 0, mark);
  return { text: texts.filter(Boolean).join("\n"), cut: !fits };
}

/** The length of each piece: its least, and what `spare` has left for its rank. */
function shareOut(pieces: readonly Piece[], leastLength: (piece: Piece) => number, spare: number): Map<Piece, number> {
  const lengths = new Map<Piece, number>();
  const lack = (piece: Piece): number => piece.text.length - leastLength(piece);
  let room = Math.max(0, Math.floor(spare));
  const give = (piece: Piece, most: number): void => {
    const more = Math.min(lack(piece), most);
    lengths.set(piece, leastLength(piece) + more);
    room -= more;
  };
  for (const rank of RANKS) {
    const ranked = pieces.filter((piece) => piece.rank === rank);
    if (rank !== "result") {
      const most = fairLength(ranked.map(lack), room);
      for (const piece of ranked) give(piece, most);
      continue;
    }
    let older = sum(ranked.map(lack));
    for (const piece of ranked.reverse()) {
      older -= lack(piece);
      // A result that cannot be whole in any case leaves up to half of the room to those before it.
      give(piece, lack(piece) <= room ? room : Math.max(Math.floor(room / 2), room - older));
    }
  }
  return lengths;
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
