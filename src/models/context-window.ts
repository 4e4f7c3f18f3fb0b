import type { Call, Unusable } from "./types.ts";

/** Tokenizers split text about here before they merge anything: a word with one sign before it, three digits, signs. */
const PIECE = /([\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]+)|[^\s\p{L}\p{N}]?([\p{L}\p{M}]+)|\p{N}{1,3}|[^\s\p{L}\p{N}]+/gu;
/** A token seldom holds more letters than this, or more Chinese or Japanese characters. */
const LETTERS_A_TOKEN = 8;
const SIGNS_A_TOKEN = 2;

/** The estimate may be a little high, so a count must fall short of it by a share and by a number of tokens. */
const LEAST_SHARE_READ = 0.9;
const LEAST_SHORTFALL = 500;
/** No context is this small. Such a count comes from a server that leaves out what it had cached. */
const SMALLEST_CONTEXT = 256;

/** About the fewest tokens that any model makes of a call, in any language. */
export function fewestTokensOf({ messages }: Call): number {
  let tokens = 0;
  for (const { content } of messages) {
    for (const [, signs = "", letters = ""] of content.matchAll(PIECE)) {
      tokens += Math.max(1, Math.floor(signs.length / SIGNS_A_TOKEN + letters.length / LETTERS_A_TOKEN));
    }
  }
  return tokens;
}

const RAISE_CONTEXT = "Raise the model's context (in Ollama: OLLAMA_CONTEXT_LENGTH, or num_ctx in its Modelfile)";
const shown = (tokens: number): string => tokens.toLocaleString("en-US");

/** Why a call must not be sent to a model whose context is known to be smaller. */
export function tooLongFor(contextTokens: number | undefined, call: Call): string | undefined {
  const tokens = contextTokens === undefined ? 0 : fewestTokensOf(call);
  if (tokens <= (contextTokens ?? 0)) return undefined;
  return `The request has at least ${shown(tokens)} tokens, and the provider's contextTokens is ${shown(contextTokens as number)}. ${RAISE_CONTEXT}, then that setting.`;
}

/** Ollama drops the start of a prompt that is beyond its context, and only its count of input tokens shows that. */
export function cutPrompt(call: Call, inputTokens = 0): Unusable | undefined {
  if (inputTokens < SMALLEST_CONTEXT) return undefined;
  const sent = fewestTokensOf(call);
  if (inputTokens >= sent * LEAST_SHARE_READ || sent - inputTokens < LEAST_SHORTFALL) return undefined;
  return {
    cause: "prompt_cut",
    message: `The model read only ${shown(inputTokens)} of at least ${shown(sent)} tokens, so its server cut the prompt. ${RAISE_CONTEXT}, and give it as the provider's contextTokens.`,
  };
}
