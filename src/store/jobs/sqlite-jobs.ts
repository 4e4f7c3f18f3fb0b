import type { JobRow } from "../schema/jobs.ts";
import { type JobStore, JobTable, type JobTx } from "./job-table.ts";
import { JobRunner } from "./runner.ts";
import { RunningJobs } from "./running-jobs.ts";
import { SqliteWorker } from "./sqlite-worker.ts";
import type { JobHandler, JobQueue, OnJobError } from "./types.ts";

export class SqliteJobs extends JobTable implements JobQueue {
  private worker: SqliteWorker | undefined;

  constructor(
    store: JobStore,
    private readonly runningJobsFile: string,
  ) {
    super(store);
  }

  async start(handlers: readonly JobHandler[], onError: OnJobError): Promise<void> {
    const running = new RunningJobs(this.runningJobsFile, onError);
    this.worker = new SqliteWorker(this.store, handlers, new JobRunner(this.store, onError), running);
  }

  async stop(): Promise<void> {
    await this.worker?.stop();
    this.worker = undefined;
  }

  protected async announce({ db }: JobTx, jobs: readonly JobRow[]): Promise<void> {
    const now = Date.now();
    for (const job of jobs) {
      if (job.runAt <= now || !this.worker?.holds(job)) continue;
      // A running job stays pending, though what replaces it is for later.
      await db
        .updateTable("jobs")
        .set({ pendingAt: now })
        .where((row) => row.and({ projectKey: job.projectKey, kind: job.kind, key: job.key }))
        .execute();
    }
    this.worker?.wakeAfterCommit();
  }
}
