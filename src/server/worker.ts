import { setTimeout as sleep } from "node:timers/promises";
import type { App } from "../services/context.ts";
import type { JobHandler } from "../store/jobs/types.ts";
import type { Feature, PeriodicTask } from "./feature.ts";

/** Starts jobs and periodic tasks, and gives the function that stops them. */
export async function startBackgroundWork(app: App, features: readonly Feature[]): Promise<() => Promise<void>> {
  const handlers = features
    .flatMap((feature) => feature.jobs ?? [])
    .map(({ kind, lane, run }): JobHandler => ({ kind, lane, run: (job) => run(app, job) }));
  await app.store.jobs.start(handlers, (error, job) => app.log.error({ err: error, kind: job?.kind }, "A job failed"));
  const stopping = new AbortController();
  const loops = features.flatMap((feature) => feature.periodic ?? []).map((task) => repeat(app, task, stopping.signal));
  return async () => {
    stopping.abort();
    await Promise.all([...loops, app.store.jobs.stop()]);
  };
}

async function repeat(app: App, task: PeriodicTask, signal: AbortSignal): Promise<void> {
  // The first run is soon, so that a server that is restarted often still gets to its hourly tasks.
  let wait = Math.min(task.everyMs, 2000);
  while (await sleep(wait, true, { signal }).catch(() => false)) {
    await task.run(app).catch((error: unknown) => app.log.error({ err: error, task: task.name }, "A task failed"));
    wait = task.everyMs;
  }
}
