import type { SignalDefinition } from "../definition.ts";
import { count } from "../wording.ts";

const MAX_TURNS_BACK = 20;
/** "Done." twice is no sign of trouble. */
const MIN_LENGTH = 10;

export const REPEATED_REPLY: SignalDefinition<"repeated_reply", { turnsAgo: number }> = {
  kind: "repeated_reply",
  bit: 1,
  name: "Repeated reply",
  description: "The agent said the same thing again.",
  fields: { turnsAgo: "count" },
  describe: ({ turnsAgo }) => `The agent said the same ${count(turnsAgo, "turn")} earlier.`,
  watch: (_context, turns) => (_turn, index) => {
    const turnsAgo = turnsSinceSameReply(turns, index);
    return turnsAgo === undefined ? [] : [{ turnsAgo }];
  },
};

/** How many turns before `index` the same answer was last given, looking back 20 at most. */
export function turnsSinceSameReply(turns: readonly { answer: string }[], index: number): number | undefined {
  const answer = turns[index]?.answer ?? "";
  if (answer.length < MIN_LENGTH || skipFiller(answer, 0) === answer.length) return undefined;
  for (let ago = 1; ago <= Math.min(index, MAX_TURNS_BACK); ago++) {
    if (sameReply(answer, turns[index - ago]?.answer ?? "")) return ago;
  }
  return undefined;
}

/** True where two replies differ at most in letter case, spacing and punctuation. Stops at the first difference. */
function sameReply(a: string, b: string): boolean {
  if (a === b) return true;
  let i = skipFiller(a, 0);
  let j = skipFiller(b, 0);
  while (i < a.length && j < b.length) {
    if (a.charCodeAt(i) !== b.charCodeAt(j) && !sameLetter(a.charCodeAt(i), b.charCodeAt(j))) return false;
    i = skipFiller(a, i + 1);
    j = skipFiller(b, j + 1);
  }
  return i === a.length && j === b.length;
}

function sameLetter(a: number, b: number): boolean {
  if (a < 128 && b < 128) return (a | 32) === (b | 32);
  return String.fromCharCode(a).toLowerCase() === String.fromCharCode(b).toLowerCase();
}

const FILLER = new Uint8Array(0x2030);
for (const character of " \t\r\n\u00a0.,;:!?'\"*_`()‘’“”…") FILLER[character.charCodeAt(0)] = 1;

function skipFiller(text: string, from: number): number {
  let index = from;
  while (index < text.length && FILLER[text.charCodeAt(index)] === 1) index += 1;
  return index;
}
