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
