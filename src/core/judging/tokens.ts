import { DATA_NOTICE } from "./delimit.ts";
import type { JudgeRequest } from "./types.ts";

export const DEFAULT_REPLY_ROOM = 1024;
/** Replies use about this share of their room. */
const USUAL_SHARE_OF_ROOM = 0.1;

/** About four characters of English make a token, and about one of any other script. */
export function tokensIn(text: string): number {
  let quarters = 0;
  for (let index = 0; index < text.length; index++) quarters += text.charCodeAt(index) < 128 ? 1 : 4;
  return Math.ceil(quarters / 4);
}

/** The tokens that one judge call is likely to use: for an estimate shown to the user. */
export function estimateUsage(request: Pick<JudgeRequest<unknown>, "instructions" | "prompt" | "maxTokens">): {
  inputTokens: number;
  outputTokens: number;
} {
  return {
    inputTokens: tokensIn(request.instructions) + tokensIn(DATA_NOTICE) + tokensIn(request.prompt),
    outputTokens: Math.ceil((request.maxTokens ?? DEFAULT_REPLY_ROOM) * USUAL_SHARE_OF_ROOM),
  };
}

/** Tokenizers split text about here before they merge anything: a word with one sign before it, three digits, signs. */
const PIECE = /([\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]+)|[^\s\p{L}\p{N}]?([\p{L}\p{M}]+)|\p{N}{1,3}|[^\s\p{L}\p{N}]+/gu;
/** A token seldom holds more letters than this, or more Chinese or Japanese characters. */
const LETTERS_A_TOKEN = 8;
const SIGNS_A_TOKEN = 2;

/** About the fewest tokens that any model makes of a text, in any language. */
export function fewestTokensIn(text: string): number {
  let tokens = 0;
  for (const [, signs = "", letters = ""] of text.matchAll(PIECE)) {
    tokens += Math.max(1, Math.floor(signs.length / SIGNS_A_TOKEN + letters.length / LETTERS_A_TOKEN));
  }
  return tokens;
}
