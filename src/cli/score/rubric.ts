import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { LANGUAGE_TAG } from "../../core/access/language.ts";
import { UserError } from "../../core/errors.ts";
import { EVALUATOR_LIMITS } from "../../core/evaluators/defaults.ts";
import type { Effort, ProviderKind } from "../../core/judging/providers.ts";
import { textOf } from "../../formats/encoding.ts";
import { urlProblem } from "../../models/addresses.ts";
import type { Connection } from "../../models/types.ts";
import { unreadable } from "../../services/read-files.ts";
import { RubricJudge } from "../../services/score-files/rubric-judge.ts";

export interface RubricOptions {
  rubric?: string;
  judgeModel?: string;
  judgeBaseUrl?: string;
  judgeKind: ProviderKind;
  judgeEffort?: Effort;
  judgeApiKeyEnv?: string;
  sample: number;
  concurrency: number;
  language: string;
}

const OWN_KEY = "MARKSHEET_JUDGE_API_KEY";
const MAKERS_KEYS: Record<ProviderKind, string> = {
  "openai-compatible": "OPENAI_API_KEY",
  anthropic: "ANTHROPIC_API_KEY",
  google: "GEMINI_API_KEY",
};
/** Far more than a rubric of the greatest length takes, so that a wrong file is refused without being read whole. */
const MOST_BYTES = 65_536;

const invalid = (message: string): UserError => new UserError("invalid", message);

async function readRubric(file: string): Promise<string> {
  const bytes = await buffer(createReadStream(file, { end: MOST_BYTES })).catch((error: unknown) => {
    throw invalid(`--rubric: ${unreadable(file, error).message}`);
  });
  const tooLong = invalid(`--rubric: ${file} has more than ${EVALUATOR_LIMITS.rubricLength} characters.`);
  if (bytes.length > MOST_BYTES) throw tooLong;
  const rubric = textOf(bytes)?.replaceAll(/\r\n?/g, "\n").trim();
  if (rubric === undefined || rubric.includes("\0"))
    throw invalid(`--rubric: ${file} is not UTF-8 text. Save it as that.`);
  if (rubric === "") throw invalid(`--rubric: ${file} is empty.`);
  if (rubric.length > EVALUATOR_LIMITS.rubricLength) throw tooLong;
  return rubric;
}

function connectionOf(options: RubricOptions): Connection {
  const { judgeModel: model, judgeKind: kind, judgeApiKeyEnv: named, concurrency } = options;
  const baseUrl = options.judgeBaseUrl || undefined;
  if (!model) throw invalid("--rubric needs a model: give --judge-model, or set MARKSHEET_JUDGE_MODEL.");
  const problem = baseUrl && urlProblem(baseUrl);
  if (problem) throw invalid(`--judge-base-url: ${problem}`);
  if (named && !process.env[named]) throw invalid("--judge-api-key-env: the variable that it names is not set.");
  // A maker's key goes to that maker alone, unless the user names its variable.
  const apiKey = process.env[named || OWN_KEY] || (baseUrl ? undefined : process.env[MAKERS_KEYS[kind]]);
  if (!baseUrl && !apiKey) throw invalid(`--rubric needs --judge-base-url, or a key in ${MAKERS_KEYS[kind]}.`);
  return { kind, baseUrl, model, apiKey, effort: options.judgeEffort, concurrency: Math.floor(concurrency) };
}

export async function rubricJudge(file: string, options: RubricOptions): Promise<RubricJudge> {
  const { language, sample } = options;
  if (!LANGUAGE_TAG.test(language)) throw invalid("--language: give a language tag, such as de or pt-BR.");
  return new RubricJudge(connectionOf(options), { rubric: await readRubric(file), language }, sample);
}
