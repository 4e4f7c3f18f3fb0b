import { UserError } from "../../core/errors.ts";
import { DEFAULT_RULE_SETTINGS, type SqlDialect } from "../../core/rules/types.ts";
import type { TableOptions } from "../../formats/tables/options.ts";
import { readFiles } from "../../services/read-files.ts";
import { Scorecard, type ScoredAnswer, type ScoreSummary } from "../../services/score-files/scorecard.ts";
import { EXIT } from "../exit.ts";
import { counted, print, printJson } from "../output.ts";
import { Progress } from "../progress.ts";
import { Rejections } from "../rejections.ts";
import { readAnswerFormat } from "./answer-format.ts";
import { describeSummary } from "./summary.ts";

export interface ScoreOptions extends TableOptions {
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
  const progress = new Progress();
  const rejections = new Rejections(progress);
  const lines: string[] = [];
  const onAnswer = options.answers ? (answer: ScoredAnswer) => lines.push(JSON.stringify(answer)) : undefined;
  try {
    for await (const batch of readFiles(files, options)) {
      for (const rejection of batch.rejected) rejections.add(rejection);
      for (const [index, conversation] of batch.conversations.entries()) {
        const origin = { file: batch.file, line: batch.lines[index] as number, named: batch.named[index] as boolean };
        await scorecard.add(conversation, origin, onAnswer);
      }
      if (lines.length > 0) {
        if (process.stdout.isTTY) progress.clear();
        await print(lines.splice(0).join("\n"));
      }
      progress.update(counted(scorecard.conversations, "conversation"), batch.share);
    }
    rejections.finish();
  } finally {
    progress.clear();
  }

  const summary = scorecard.summary();
  if (!options.answers) await printSummary(summary, rejections, options);
  process.exitCode = verdict(summary, rejections.count, options.failUnder);
}

async function printSummary(summary: ScoreSummary, rejections: Rejections, { json }: ScoreOptions): Promise<void> {
  const { worst: _worst, ...figures } = summary;
  if (json) await printJson({ ...figures, rejected: rejections.listed, rejectedCount: rejections.count });
  else if (summary.answers > 0) await print(describeSummary(summary, rejections.count));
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
