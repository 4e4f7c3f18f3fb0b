import { type Command, InvalidArgumentError } from "commander";
import { ANSWER_SHAPES, SQL_DIALECTS, type SqlDialect } from "../../core/rules/types.ts";
import { FILE_ARGUMENT, numberBetween, withTableOptions } from "../options.ts";
import type { ScoreOptions } from "../score/run.ts";

const DIALECT_ALIASES = new Map([
  ["postgres", "postgresql"],
  ["mssql", "tsql"],
  ["sqlserver", "tsql"],
  ["mariadb", "mysql"],
]);

export function register(program: Command): void {
  withTableOptions(program.command("score"))
    .description("score the answers in files of conversations, with no server")
    .argument("<file...>", FILE_ARGUMENT)
    .option("--json", "print the summary as JSON")
    .option("--answers", "print a JSON line for each answer instead of the summary")
    .option("--fail-under <score>", "exit with 1 if the rules score is below this", numberBetween(0, 100))
    .option("--answer-format <shape>", `${ANSWER_SHAPES.join(", ")}, or a JSON Schema file`, "text")
    .option("--sql-dialect <dialect>", SQL_DIALECTS.join(", "), parseDialect)
    .action(async (files: string[], options: ScoreOptions) => {
      const { runScore } = await import("../score/run.ts");
      await runScore(files, options);
    });
}

function parseDialect(text: string): SqlDialect {
  const word = text.toLowerCase().replace(/[\s_-]/g, "");
  const dialect = SQL_DIALECTS.find((each) => each === (DIALECT_ALIASES.get(word) ?? word));
  if (dialect) return dialect;
  throw new InvalidArgumentError(`Choose from ${SQL_DIALECTS.join(", ")}.`);
}
