import { setTimeout as sleep } from "node:timers/promises";
import { truncateLog } from "../../store/erasure.ts";
import type { Tx } from "../../store/store.ts";
import { type App, perApp } from "../context.ts";

const TRIES = 40;
const PAUSE_MS = 25;

/** One behind at first, since the last process may have been killed before it got to it. */
const logOf = perApp(() => ({ erasures: 1, scrubbed: 0 }));

export function noteErasedText(app: App, tx: Tx): void {
  tx.afterCommit(() => {
    logOf(app).erasures += 1;
  });
}

/** Takes erased text out of SQLite's write-ahead log. Behind a long read it gives up, and the next call goes on. */
export async function scrubLog(app: App): Promise<void> {
  if (app.store.dialect !== "sqlite") return;
  const log = logOf(app);
  const { erasures } = log;
  for (let tries = 0; log.scrubbed < erasures && tries < TRIES; tries++) {
    if (await truncateLog(app.store)) log.scrubbed = Math.max(log.scrubbed, erasures);
    else await sleep(PAUSE_MS);
  }
}
