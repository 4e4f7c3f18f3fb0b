import { Logger, runMigrations } from "graphile-worker";
import type { JobRow } from "../schema/jobs.ts";
import { type JobId, type JobStore, JobTable, type JobTx } from "./job-table.ts";
import { PostgresWorker } from "./postgres-worker.ts";
import { JobRunner } from "./runner.ts";
import { ticketConnections } from "./ticket-connections.ts";
import { deleteLeasedJobs, issueTickets, letTaskIdsCycle, removeTickets, TICKET_SCHEMA } from "./tickets.ts";
import type { JobHandler, JobQueue, OnJobError } from "./types.ts";

export class PostgresJobs extends JobTable implements JobQueue {
  private worker: PostgresWorker | undefined;

  constructor(
    store: JobStore,
    readonly url: string,
  ) {
    super(store);
  }

  async migrate(): Promise<void> {
    const pgPool = ticketConnections(this.url, () => {});
    await runMigrations({ pgPool, schema: TICKET_SCHEMA, logger: new Logger(() => () => {}) }).finally(() =>
      pgPool.end(),
    );
    await letTaskIdsCycle(this.store);
  }

  async start(handlers: readonly JobHandler[], onError: OnJobError): Promise<void> {
    const runner = new JobRunner(this.store, onError, { deleteDone: deleteLeasedJobs, requeue: issueTickets });
    this.worker = new PostgresWorker(this.store, this.url, handlers, runner);
  }

  async stop(): Promise<void> {
    await this.worker?.stop();
    this.worker = undefined;
  }

  protected async announce(tx: JobTx, jobs: readonly JobRow[]): Promise<void> {
    const now = Date.now();
    const later = jobs.filter((job) => job.runAt > now);
    if (later[0]) {
      // A running job stays pending, though what replaces it is for later.
      await tx.db
        .updateTable("jobs")
        .set({ pendingAt: now })
        .where("lease", "is not", null)
        .where("revision", "=", later[0].revision)
        .where("pendingAt", ">", now)
        .execute();
    }
    await issueTickets(tx, jobs);
  }

  protected override withdraw(tx: JobTx, jobs: readonly JobId[]): Promise<void> {
    return removeTickets(tx, jobs);
  }
}
