import type { Replay } from "../testing/results.ts";
import type { Masker } from "./masker.ts";

/** Masks what an agent said in a test. Its assertions have seen the real answers by then. */
export function maskReplay(masker: Masker, { answers, error }: Replay): Replay {
  return {
    answers: answers.map((answered) => ({
      ...answered,
      answer: masker.text(answered.answer),
      assertions: answered.assertions.map((result) => ({ ...result, finding: masker.text(result.finding) })),
    })),
    error: error && masker.text(error),
  };
}
