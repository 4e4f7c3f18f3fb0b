import { type Command, InvalidArgumentError, Option } from "commander";

export interface ServerOptions {
  url: string;
  key?: string;
}

/** Adds `--url` and `--key`, for a command that calls the server. */
export function withServerOptions(command: Command): Command {
  return command
    .addOption(new Option("--url <url>", "the server's address").env("MARKSHEET_URL").default("http://127.0.0.1:7318"))
    .addOption(new Option("--key <key>", "an API key of the project").env("MARKSHEET_KEY"));
}

/** A parser for an option that takes a number in a range. */
export function numberBetween(least: number, most: number): (text: string) => number {
  return (text) => {
    const value = text.trim() === "" ? Number.NaN : Number(text);
    if (value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Give a number from ${least} to ${most}.`);
  };
}
