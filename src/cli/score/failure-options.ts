import { checkFailureSettings, type FailureSettings } from "../../core/rules/failure-settings.ts";
import type { RecogniserId } from "../../core/tool-results/recognisers.ts";

export interface FailureOptions {
  failurePattern?: string[];
  ignoreFailure?: string[];
}

/** The values of `--failure-pattern` and `--ignore-failure`, as an agent's settings. */
export async function readFailureOptions(options: FailureOptions): Promise<FailureSettings> {
  const settings = {
    failurePatterns: (options.failurePattern ?? []).map((pattern) => ({ tool: "*", pattern })),
    ignoredFailures: (options.ignoreFailure ?? []).map((given) => {
      const [name = "", ...tool] = given.split("=");
      return { tool: tool.join("=") || "*", recogniser: name.toLowerCase().replaceAll("-", "_") as RecogniserId };
    }),
  };
  await checkFailureSettings(settings);
  return settings;
}
