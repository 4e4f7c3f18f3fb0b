import { setMaxListeners } from "node:events";
import { DEFAULT_CONCURRENCY } from "../../core/judging/providers.ts";
import type { JudgeRequest } from "../../core/judging/types.ts";
import { judge } from "../../models/client.ts";
import { Limiter } from "../../models/limiter.ts";
import type { Connection } from "../../models/types.ts";

/** The model calls of one judge of files: how many may be under way, what they used, and their cancelling. */
export class JudgeCalls {
  readonly tokens = { inputTokens: 0, outputTokens: 0 };
  private readonly slots: Limiter;
  private readonly cancelled = new AbortController();

  constructor(private readonly connection: Connection) {
    setMaxListeners(0, this.cancelled.signal);
    // Twice the calls that may run, so that one is always ready.
    this.slots = new Limiter(2 * (connection.concurrency ?? DEFAULT_CONCURRENCY));
  }

  async inSlot<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.slots.acquire({ signal: this.cancelled.signal });
    return work().finally(() => this.slots.release());
  }

  async ask<Reply>(request: JudgeRequest<Reply>): ReturnType<typeof judge<Reply>> {
    const outcome = await judge(this.connection, request, { signal: this.cancelled.signal });
    this.tokens.inputTokens += outcome.tokens.inputTokens;
    this.tokens.outputTokens += outcome.tokens.outputTokens;
    return outcome;
  }

  room(): Promise<void> {
    return this.inSlot(async () => {});
  }

  cancel(): void {
    this.cancelled.abort();
  }
}
