import type { JobOutcome } from "../../store/jobs/types.ts";
import type { Tx } from "../../store/store.ts";
import type { App } from "../context.ts";

export const SCRUB_JOB = "overwrite-erased-text";

/** Call it in the write that deletes text, from whichever table. The job shows as pending work of `projectKey`. */
export async function scrubAfter(app: App, tx: Tx, projectKey: number): Promise<void> {
  if (!app.store.scrubber) return;
  app.store.scrubber.request();
  await tx.enqueue([{ projectKey, kind: SCRUB_JOB, key: "all" }]);
}

export async function runScrub(app: App): Promise<JobOutcome | undefined> {
  const waitMs = await app.store.scrubber?.step();
  return waitMs === undefined ? undefined : { retryAt: app.now() + waitMs };
}
