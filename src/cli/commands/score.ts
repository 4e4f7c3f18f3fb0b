import { type Command, InvalidArgumentError, Option } from "commander";
import { EFFORTS, PROVIDER_KINDS } from "../../core/judging/providers.ts";
import { ANSWER_SHAPES, SQL_DIALECTS, type SqlDialect } from "../../core/rules/types.ts";
import { FILE_ARGUMENT, numberBetween, withScorerOptions, withTableOptions } from "../options.ts";
import type { ScoreOptions } from "../score/run.ts";

const DIALECT_ALIASES = new Map([
  ["postgres", "postgresql"],
  ["mssql", "tsql"],
  ["sqlserver", "tsql"],
  ["mariadb", "mysql"],
]);

export function register(program: Command): void {
  withScorerOptions(withTableOptions(program.command("score")))
    .description("score the answers in files of conversations, with no server")
    .argument("<file...>", FILE_ARGUMENT)
    .option("--json", "print the summary as JSON")
    .option("--answers", "print a JSON line for each answer instead of the summary")
    .addOption(new Option("--conversations", "print a JSON line for each conversation instead").conflicts("answers"))
    .option(
      "--fail-under <score>",
      "exit with 1 if the rules score, or the rubric's, is below this",
      numberBetween(0, 100),
    )
    .option("--answer-format <shape>", `${ANSWER_SHAPES.join(", ")}, or a JSON Schema file`, "text")
    .option("--sql-dialect <dialect>", SQL_DIALECTS.join(", "), parseDialect)
    .option(
      "--failure-pattern <regex>",
      "a tool's result in which this is found is a failure; may be repeated",
      collect,
    )
    .option(
      "--ignore-failure <recogniser[=tool]>",
      "switch a recogniser off, such as exit_code or exit_code=run_tests; may be repeated",
      collect,
    )
    .option("--rubric <file>", "also have a model judge each answer by the rubric in this text file")
    .addOption(new Option("--judge-model <name>", "the judge's model").env("MARKSHEET_JUDGE_MODEL"))
    .addOption(new Option("--judge-base-url <url>", "where it is served").env("MARKSHEET_JUDGE_BASE_URL"))
    .addOption(
      new Option("--judge-kind <kind>", "its protocol")
        .choices(PROVIDER_KINDS)
        .default(PROVIDER_KINDS[0])
        .env("MARKSHEET_JUDGE_KIND"),
    )
    .addOption(
      new Option("--judge-effort <effort>", "how long a reasoning model thinks")
        .choices(EFFORTS)
        .env("MARKSHEET_JUDGE_EFFORT"),
    )
    .addOption(
      new Option("--judge-api-key-env <variable>", "the variable that holds its key").env(
        "MARKSHEET_JUDGE_API_KEY_ENV",
      ),
    )
    .option(
      "--sample <percent>",
      "judge this share of the answers, and all rated not helpful",
      numberBetween(0, 100),
      100,
    )
    .option("--concurrency <calls>", "judge calls at a time", numberBetween(1, 256), 8)
    .option("--language <tag>", "the language of the judge's reasons", "en")
    .action(async (files: string[], options: ScoreOptions) => {
      const { runScore } = await import("../score/run.ts");
      await runScore(files, options);
    });
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function parseDialect(text: string): SqlDialect {
  const word = text.toLowerCase().replace(/[\s_-]/g, "");
  const dialect = SQL_DIALECTS.find((each) => each === (DIALECT_ALIASES.get(word) ?? word));
  if (dialect) return dialect;
  throw new InvalidArgumentError(`Choose from ${SQL_DIALECTS.join(", ")}.`);
}
