import { setTimeout as sleep } from "node:timers/promises";
import type { CheckEstimate, CheckView, PairView } from "../../api/checks.ts";
import type { Page } from "../../api/common.ts";
import { UserError } from "../../core/errors.ts";
import type { Method, Verdict } from "../../core/gate/types.ts";
import { conclusionOf } from "../../core/gate/wording.ts";
import { Client } from "../client.ts";
import { EXIT } from "../exit.ts";
import { counted, formatCount, print, printJson, safe } from "../output.ts";
import { Progress } from "../progress.ts";
import { type PromptOptions, requirePrompt } from "./find.ts";

export interface CheckOptions extends PromptOptions {
  method?: Method;
  model?: string;
  provider?: string;
  estimate?: boolean;
  continue?: boolean;
  better?: boolean;
  timeout: number;
}

const POLL_MS = 400;
/** A check survives a restart of the server, and so does the wait for it. */
const OUTAGE_MS = 30_000;

const EXITS: Record<Verdict, number> = {
  better: EXIT.fine,
  no_worse: EXIT.fine,
  worse: EXIT.qualityFellShort,
  inconclusive: EXIT.couldNotTell,
  cannot_tell: EXIT.couldNotTell,
};

function estimateLines({ method, pairs, calls, tokens, tokensLeft, ...more }: CheckEstimate): string[] {
  if (more.existing) return ["These two texts have a check already, so none is started."];
  const left = tokensLeft === null ? "" : `, of ${formatCount(tokensLeft)} left today`;
  return [
    `A ${method} check takes up to ${counted(pairs, "pair")}: ${counted(calls, "call")} and about ${counted(tokens, "token")}${left}.`,
    ...more.missingVariables.map((name) => `Some answers recorded no value for {{${name}}}, so it stays as written.`),
    ...more.unservedModels.map((model) => `No provider serves ${model}. Pick a model with --model.`),
  ];
}

/** Why the first lost pair was lost. The others often share its cause. */
async function lossLine(client: Client, { id, lost }: CheckView): Promise<string | undefined> {
  if (lost === 0) return undefined;
  const { items } = await client.call<Page<PairView>>("GET", `/checks/${id}/pairs`, { query: { limit: "200" } });
  const pair = items.find(({ error }) => error !== null);
  return pair && `${counted(lost, "pair")} lost. Pair ${pair.number}: ${safe(pair.error as string)}`;
}

function resultLines(result: CheckView, loss: string | undefined): string[] {
  const { cases, fixed, stillWrong, worse } = result.regression;
  const { default: before, new: after, spent } = result.tokens;
  const lines = [conclusionOf(result), result.verdict && result.error, loss];
  if (cases > 0) lines.push(`Regression cases: ${fixed} fixed, ${stillWrong} still wrong, ${worse} worse.`);
  if (before !== null && after !== null) {
    lines.push(`Tokens an answer: ${formatCount(Math.round(before))} → ${formatCount(Math.round(after))}.`);
  }
  return [...lines, `The check ${result.id} used ${counted(spent, "token")}.`].flatMap((line) => line || []);
}

async function follow(client: Client, started: CheckView, deadline: number): Promise<CheckView> {
  const progress = new Progress();
  let [current, heardAt] = [started, Date.now()];
  try {
    while (current.status === "running" && Date.now() < deadline) {
      const { finished, planned } = current.progress;
      progress.update(`${finished} of up to ${counted(planned, "pair")}`, finished / Math.max(1, planned));
      await sleep(POLL_MS);
      try {
        current = await client.call<CheckView>("GET", `/checks/${started.id}`);
        heardAt = Date.now();
      } catch (error) {
        if ((error as UserError).code !== "unavailable" || Date.now() - heardAt > OUTAGE_MS) throw error;
      }
    }
    return current;
  } finally {
    progress.clear();
  }
}

async function run(client: Client, id: string, options: CheckOptions): Promise<void> {
  const deadline = Date.now() + options.timeout * 1000;
  const model = { model: options.model, providerId: options.provider };
  const json = { ...model, version: options.promptVersion, method: options.method };
  const estimate = await client.call<CheckEstimate>("POST", `/prompts/${id}/checks/estimate`, { json });
  const told = estimateLines(estimate).map((line) => safe(line));
  if (options.estimate) return options.json ? printJson(estimate) : print(told.join("\n"));
  console.error(told.join("\n"));

  const step = async (path: string, body?: object): Promise<CheckView> =>
    follow(client, await client.call<CheckView>("POST", path, { json: body }), deadline);
  let result = await step(`/prompts/${id}/checks`, json);
  const endedAs = (verdict: Verdict): boolean =>
    result.method === "thorough" && result.status === "done" && result.verdict === verdict;
  if (options.continue && endedAs("inconclusive")) {
    result = await step(`/checks/${result.id}/continue`, model).catch((error: unknown) => {
      if (!hasReason(error, "nothing_new")) throw error;
      console.error(safe(error.message));
      return result;
    });
  }
  if (options.better && endedAs("no_worse")) result = await step(`/checks/${result.id}/better`);
  process.exitCode = result.verdict ? EXITS[result.verdict] : EXIT.couldNotTell;
  await (options.json ? printJson(result) : print(resultLines(result, await lossLine(client, result)).join("\n")));
}

const hasReason = (error: unknown, reason: string): error is UserError =>
  error instanceof UserError && error.details.reason === reason;

export async function check(name: string, options: CheckOptions): Promise<void> {
  const client = new Client(options);
  try {
    await run(client, (await requirePrompt(client, name)).id, options);
  } catch (error) {
    // So that one CI script serves a first prompt and an unchanged one too.
    if (!hasReason(error, "no_check_needed")) throw error;
    await (options.json ? printJson({ needed: false, message: error.message }) : print(safe(error.message)));
  }
}
