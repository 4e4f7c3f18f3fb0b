import { UserError } from "../../core/errors.ts";
import { DEFAULT_RULE_SETTINGS, type SqlDialect } from "../../core/rules/types.ts";
import type { TableOptions } from "../../formats/tables/options.ts";
import { readFiles } from "../../services/read-files.ts";
import type { JudgedSummary } from "../../services/score-files/rubric-judge.ts";
import { Scorecard, type ScoredAnswer, type ScoreSummary } from "../../services/score-files/scorecard.ts";
import { EXIT } from "../exit.ts";
import { counted, print, printJson } from "../output.ts";
import { Progress } from "../progress.ts";
import { Rejections } from "../rejections.ts";
import { readAnswerFormat } from "./answer-format.ts";
import { describeJudged } from "./judged-summary.ts";
import type { RubricOptions } from "./rubric.ts";
import { describeSummary } from "./summary.ts";

export interface ScoreOptions extends TableOptions, RubricOptions {
  encoding?: string;
  json?: boolean;
  answers?: boolean;
  failUnder?: number;
  answerFormat: string;
  sqlDialect?: SqlDialect;
}

export async function runScore(files: string[], options: ScoreOptions): Promise<void> {
  const scorecard = new Scorecard({
    ...DEFAULT_RULE_SETTINGS,
    answerFormat: await readAnswerFormat(options.answerFormat),
    sqlDialect: options.sqlDialect ?? null,
  });
  const judge =
    options.rubric === undefined ? undefined : await (await import("./rubric.ts")).rubricJudge(options.rubric, options);
  const progress = new Progress();
  const rejections = new Rejections(progress);
  const scored: ScoredAnswer[] = [];
  const onAnswer = options.answers ? (answer: ScoredAnswer) => scored.push(answer) : undefined;
  const report = async (share?: number): Promise<void> => {
    const lines = (judge?.takeFinished() ?? scored.splice(0)).map((answer) => JSON.stringify(answer));
    if (lines.length > 0) {
      if (process.stdout.isTTY) progress.clear();
      await print(lines.join("\n"));
    }
    progress.update(counted(scorecard.conversations, "conversation"), share);
  };
  try {
    for await (const batch of readFiles(files, options)) {
      for (const rejection of batch.rejected) rejections.add(rejection);
      for (const [index, conversation] of batch.conversations.entries()) {
        const origin = { file: batch.file, line: batch.lines[index] as number, named: batch.named[index] as boolean };
        const read = await scorecard.add(conversation, origin, onAnswer);
        if (!judge) continue;
        await judge.add(conversation, origin, read, scored.splice(0));
        await report();
      }
      // How much has been read says little of how much has been judged.
      await report(judge ? undefined : batch.share);
    }
    await judge?.finish();
    await report();
    rejections.finish();
  } finally {
    judge?.cancel();
    progress.clear();
  }

  const summary = scorecard.summary();
  const judged = judge?.summary();
  if (!options.answers) await printSummary(summary, judged, rejections, options);
  process.exitCode = verdict(summary, rejections.count, judged ? undefined : options.failUnder);
  if (judged) process.exitCode ||= judgedVerdict(judged, options.failUnder);
}

async function printSummary(
  summary: ScoreSummary,
  judged: JudgedSummary | undefined,
  rejections: Rejections,
  { json }: ScoreOptions,
): Promise<void> {
  const { worst: _worst, ...figures } = summary;
  if (json) await printJson({ ...figures, ...judged, rejected: rejections.listed, rejectedCount: rejections.count });
  else if (summary.answers > 0) {
    await print(
      [judged && describeJudged(judged), describeSummary(summary, rejections.count)].filter(Boolean).join("\n\n"),
    );
  }
}

/** With a verdict missing, the mean of the others cannot tell either way. */
function judgedVerdict({ estimate, judge }: JudgedSummary, failUnder: number | undefined): number {
  if (judge.failed > 0) {
    throw new UserError("unavailable", `The judge failed on ${counted(judge.failed, "answer")}. ${judge.error}`);
  }
  if (failUnder === undefined) return EXIT.fine;
  if (!estimate) throw new UserError("unavailable", "No answer was judged, so --fail-under has no score to check.");
  if (estimate.mean >= failUnder) return EXIT.fine;
  console.error(`The evaluator score, ${Math.floor(estimate.mean * 100) / 100}, is below ${failUnder}.`);
  return EXIT.qualityFellShort;
}

function verdict(
  { conversations, answers, rulesMean }: ScoreSummary,
  rejected: number,
  failUnder: number | undefined,
): number {
  if (answers === 0 && conversations > 0) {
    throw new UserError(
      "invalid",
      `Found ${counted(conversations, "conversation")}, but no answer of an agent to score.`,
    );
  }
  const short = failUnder !== undefined && rulesMean !== null && rulesMean < failUnder;
  // Rounded down, so that it never reads as equal to the threshold.
  if (short) console.error(`The rules score, ${Math.floor(rulesMean * 100) / 100}, is below ${failUnder}.`);
  if (rejected > 0) return EXIT.badInput;
  if (failUnder !== undefined && rulesMean === null) {
    throw new UserError("unavailable", "No rule applies to any answer, so --fail-under has no score to check.");
  }
  return short ? EXIT.qualityFellShort : EXIT.fine;
}
