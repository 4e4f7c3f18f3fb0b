import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { JobRow } from "../schema/jobs.ts";
import { idText, type JobId, type JobStore } from "./job-table.ts";
import type { JobRunner } from "./runner.ts";
import { leaseFreeJobs, leaseJob } from "./tickets.ts";

interface Batch {
  jobs: Map<string, JobId>;
  lease: string;
  leased: Promise<Map<string, JobRow>>;
}

/** Takes the jobs that a worker's tickets name, in one statement for those that come together. */
export class Leases {
  private gathering: Batch | undefined;

  constructor(
    private readonly store: JobStore,
    private readonly workerId: string,
    private readonly runner: JobRunner,
  ) {}

  /** Undefined where the job is running, not due or gone. */
  async take(job: JobId): Promise<JobRow | undefined> {
    const id = idText(job);
    // A second ticket for one job must not share the first one's lease, or both would run it.
    if (!this.gathering || this.gathering.jobs.has(id)) this.gathering = this.newBatch();
    const { jobs, lease, leased } = this.gathering;
    jobs.set(id, job);
    return (await leased).get(id) ?? this.runner.persist(() => leaseJob(this.store, job, lease));
  }

  private newBatch(): Batch {
    const jobs = new Map<string, JobId>();
    const lease = `${this.workerId} ${randomUUID()}`;
    const leased = nextTurn().then(async () => {
      if (this.gathering?.jobs === jobs) this.gathering = undefined;
      // After a fault each job asks for itself, which also finds a lease whose reply was lost.
      const rows = await leaseFreeJobs(this.store, [...jobs.values()], lease).catch((error: unknown) => {
        this.runner.onError(error);
        return [];
      });
      return new Map(rows.map((row) => [idText(row), row]));
    });
    return { jobs, lease, leased };
  }
}
