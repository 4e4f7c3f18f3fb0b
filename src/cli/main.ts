#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { register as importFiles } from "./commands/import.ts";
import { register as score } from "./commands/score.ts";
import { register as serve } from "./commands/serve.ts";
import { reportFailure } from "./failure.ts";

/** Each command's file exports `register`, and loads its work only when it runs. */
const COMMANDS: ((program: Command) => void)[] = [serve, score, importFiles];

const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")) as {
  version: string;
};
const program = new Command("marksheet")
  .description("Quality control for AI agents")
  .version(version)
  .showHelpAfterError("Add --help to see the usage.")
  .exitOverride();
for (const register of COMMANDS) register(program);

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // The reader has seen enough, as `head` does.
  if (error.code !== "EPIPE") reportFailure(error);
  process.exit();
});

await program.parseAsync().catch(reportFailure);
