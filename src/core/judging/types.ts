import type { z } from "zod";

/** How a judge must reply. */
export interface ReplyFormat<Reply> {
  /**
   * An object schema, with each `reason` before its score. Providers that can hold a model to a JSON Schema are sent
   * it. A number that the model wrote as a string is read as the number.
   */
  reply: z.ZodType<Reply>;
  /** What is wrong with a reply that fits the schema, such as a missing turn; `undefined` if nothing is. */
  check?(reply: Reply): string | undefined;
  /** What two replies must share to be one verdict. By default all but the members named `reason`. */
  verdict?(reply: Reply): unknown;
}

/** One question to a judge, as data. */
export interface JudgeRequest<Reply> extends ReplyFormat<Reply> {
  /** The system message: the task, the rubric and the reply's form. It is never cut. */
  instructions: string;
  /** The user message: the material, made with `fitRequest` or `delimit`. */
  prompt: string;
  /** Some of the material had to be left out. */
  cut?: boolean;
  /** By default 0. */
  temperature?: number;
  /** Room for the reply; by default 1,024 tokens. A truncated reply is asked for again with four times as much. */
  maxTokens?: number;
}
