import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_CONCURRENCY } from "../core/judging/providers.ts";
import type { JudgeRequest } from "../core/judging/types.ts";
import { askJudge } from "./ask-judge.ts";
import { Backoff } from "./backoff.ts";
import { Limiter } from "./limiter.ts";
import { send } from "./send.ts";
import {
  type Call,
  type ChatMessage,
  type Completion,
  type Connection,
  type Downgrades,
  type Failed,
  failed,
  type Judged,
  mergeDowngrades,
  NO_DOWNGRADES,
} from "./types.ts";

const MAX_TRIES = { outage: 4, rate_limit: 8 };
/** A command does not sit out a longer `Retry-After`. */
const LONGEST_WAIT_MS = 120_000;
/** After a bad key, or a call that never got through, the others fail at once for this long. */
const GIVE_UP_MS = 10_000;

export interface ClientOptions {
  /** An aborted call rejects with the signal's reason. Nothing else rejects. */
  signal?: AbortSignal;
}

interface ProviderState {
  limiter: Limiter;
  backoff: Backoff;
  downgrades: Map<string, Downgrades>;
  givenUp?: { error: string; until: number };
}

/** For commands, which have no store. The server's state is in services/models. */
const states = new Map<string, ProviderState>();

/** Asks a judge, with a limiter, back-off and further tries inside. A failure is a value, and never a score. */
export function judge<Reply>(
  connection: Connection,
  request: JudgeRequest<Reply>,
  { signal }: ClientOptions = {},
): Promise<Judged<Reply> | Failed> {
  return askJudge<Reply>((call) => sendPatiently(connection, call, signal), request);
}

/** Gets a model's next message, through the same limiter and back-off as `judge`. */
export function complete(
  connection: Connection,
  messages: readonly ChatMessage[],
  { signal, temperature, maxTokens }: ClientOptions & Pick<Call, "temperature" | "maxTokens"> = {},
): Promise<Completion | Failed> {
  return sendPatiently(connection, { messages, temperature, maxTokens }, signal);
}

function stateOf({ kind, baseUrl, apiKey, headers, concurrency }: Connection): ProviderState {
  const key = JSON.stringify([kind ?? "openai-compatible", baseUrl, apiKey, headers]);
  const state = states.get(key) ?? {
    limiter: new Limiter(DEFAULT_CONCURRENCY),
    backoff: new Backoff(),
    downgrades: new Map(),
  };
  states.set(key, state);
  if (concurrency) state.limiter.resize(concurrency);
  return state;
}

async function sendPatiently(connection: Connection, call: Call, signal?: AbortSignal): Promise<Completion | Failed> {
  const state = stateOf(connection);
  const { limiter, backoff, downgrades } = state;
  const { model } = connection;
  await limiter.acquire({ signal });
  const successes = backoff.successes;
  try {
    for (let tries = 1, retryAt = 0; ; tries++) {
      for (;;) {
        if (state.givenUp && state.givenUp.until > Date.now()) return failed(state.givenUp.error, model);
        const wait = Math.max(retryAt, backoff.until) - Date.now();
        if (wait <= 0) break;
        await sleep(wait, undefined, { signal });
      }
      const result = await send(connection, call, downgrades.get(model) ?? NO_DOWNGRADES, signal);
      if (result.status === "ok") {
        backoff.succeeded();
        const { downgrades: worked, ...completion } = result;
        downgrades.set(model, mergeDowngrades(downgrades.get(model) ?? NO_DOWNGRADES, worked));
        return completion;
      }
      if (result.kind === "permanent") return failed(result.message, model);
      const hopeless = result.kind === "account" || (result.retryAfterMs ?? 0) > LONGEST_WAIT_MS;
      if (result.kind === "account" || hopeless || tries >= MAX_TRIES[result.kind]) {
        const othersWaitInVain = hopeless || (backoff.successes === successes && limiter.running > 1);
        if (othersWaitInVain) state.givenUp = { error: result.message, until: Date.now() + GIVE_UP_MS };
        return failed(result.message, model);
      }
      retryAt = backoff.failed(result, Date.now());
    }
  } finally {
    limiter.release();
  }
}
