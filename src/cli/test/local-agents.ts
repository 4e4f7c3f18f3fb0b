import { spawn } from "node:child_process";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { messageOf } from "../../core/errors.ts";
import { isRecord, tryParseJson } from "../../core/json.ts";
import type { AgentReply } from "../../core/testing/assertions.ts";
import { DEFAULT_TIMEOUT_SECONDS } from "../../core/testing/limits.ts";
import { flawOfOutput, isErrorReply, linesOutsideFences, reportsError } from "../../core/testing/not-an-answer.ts";
import type { CommandTarget, ModuleTarget } from "../../core/testing/suite-schema.ts";
import type { TurnRequest } from "../../core/testing/template.ts";
import { readAgentReply } from "../../services/suites/agent-reply.ts";
import { type Agent, AgentFault } from "../../services/suites/replay.ts";

const MAX_OUTPUT_BYTES = 4 * 1024 * 1024;
const STDERR_SHOWN = 600;
const REPLY_SHOWN = 300;

const quote = (text: string): string => text.slice(0, REPLY_SHOWN).toWellFormed();

type Ask = (request: TurnRequest, signal: AbortSignal) => unknown;

/** Throws where the file cannot be loaded or lacks the function. */
export async function moduleAgent(target: ModuleTarget, folder: string): Promise<Agent> {
  const name = target.export ?? "default";
  const exported: unknown = (await import(pathToFileURL(resolve(folder, target.path)).href))[name];
  if (typeof exported !== "function") throw new Error(`it has no function as its export "${name}"`);
  return timed(target, (request, signal) => exported({ ...request, signal }));
}

export function commandAgent(target: CommandTarget, folder: string): Agent {
  return timed(target, async (request, signal) => {
    const output = (await runCommand(target.command, folder, request, signal)).trim();
    const value = tryParseJson(output);
    if (isRecord(value) && "answer" in value) return value;
    if (value === undefined && holdsReply(output)) {
      throw new Error(`its output has an "answer", but is not one JSON object. Print logs to stderr: ${quote(output)}`);
    }
    return output;
  });
}

/** Whether output that is not JSON was meant to be, as with a log line beside the reply, or Python's `print(dict)`. */
function holdsReply(output: string): boolean {
  const lines = linesOutsideFences(output);
  return lines.some((line) => /^\s*\{|\}\s*$/.test(line)) && lines.some((line) => /["']answer["']\s*:/.test(line));
}

function timed({ timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }: ModuleTarget | CommandTarget, ask: Ask): Agent {
  return async (request, signal) => {
    const stop = new AbortController();
    const stopped = new Promise<never>((_, reject) =>
      stop.signal.addEventListener("abort", () => reject(stop.signal.reason)),
    );
    const timer = setTimeout(
      () => stop.abort(new Error(`no answer within ${timeoutSeconds} s.`)),
      timeoutSeconds * 1000,
    );
    const interrupt = (): void => stop.abort(signal.reason);
    signal.addEventListener("abort", interrupt);
    try {
      // A turn of the event loop of its own, so that another case's synchronous work is not counted as this one's.
      await new Promise(setImmediate);
      const started = performance.now();
      const given = await Promise.race([stopped, ask(request, stop.signal)]);
      const timeMs = performance.now() - started;
      return { ...readGiven(given), timeMs };
    } catch (error) {
      signal.throwIfAborted();
      throw new AgentFault(messageOf(error).slice(0, 2000));
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", interrupt);
    }
  };
}

function readGiven(given: unknown): AgentReply {
  if (typeof given === "string") {
    const flaw = flawOfOutput(given) ?? (isErrorReply(tryParseJson(given)) && "its reply reports an error");
    if (flaw) throw new Error(`${flaw}: ${quote(given)}`);
    return readAgentReply({ answer: given }, quote);
  }
  if (reportsError(given)) throw new Error(`its reply reports an error: ${quote(inspect(given))}`);
  if (!isRecord(given) || given.answer === undefined) {
    throw new Error('it gave neither text nor an object with an "answer".');
  }
  const lists = [given.toolCalls, given.tool_calls].filter((list) => list != null);
  const toolCalls = lists.length > 0 ? lists.flat() : undefined;
  return readAgentReply({ ...given, toolCalls, usage: given.usage ?? given.tokens }, quote);
}

/** The turn goes to stdin alone, so nothing in it can reach the shell. */
function runCommand(
  command: string | string[],
  cwd: string,
  request: TurnRequest,
  signal: AbortSignal,
): Promise<string> {
  signal.throwIfAborted();
  const [program = "", ...words] = typeof command === "string" ? [command] : command;
  // In a group of its own, so that whatever it starts can be ended with it.
  const detached = process.platform !== "win32";
  const env = { ...process.env, MARKSHEET_RUN: request.runId };
  const child = spawn(program, words, { cwd, env, detached, shell: typeof command === "string" });
  const end = (): void => {
    try {
      if (child.pid) process.kill(detached ? -child.pid : child.pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  };
  signal.addEventListener("abort", end);
  return new Promise((done, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let complaint = "";
    child.stdout.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_OUTPUT_BYTES) return void chunks.push(chunk);
      reject(new Error(`the command printed more than ${MAX_OUTPUT_BYTES} bytes.`));
      end();
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      complaint = (complaint + text).slice(-STDERR_SHOWN);
    });
    child.on("error", (error) => reject(new Error(`the command could not start: ${error.message}`)));
    child.on("close", (code, killedBy) => {
      if (code === 0) done(String(Buffer.concat(chunks)));
      else reject(new Error(`the command ended with ${killedBy ?? `exit code ${code}`}. ${complaint}`.trim()));
    });
    // It may end without reading its input.
    child.stdin.on("error", () => {}).end(`${JSON.stringify(request)}\n`);
  });
}
