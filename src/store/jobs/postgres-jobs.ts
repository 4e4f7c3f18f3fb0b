import type { Store, Tx } from "../store.ts";
import type { FailedJob, JobQueue, NewJob, WorkCounts } from "./types.ts";

const unbuilt = (): never => {
  throw new Error("The job queue is not built yet.");
};

export class PostgresJobs implements JobQueue {
  constructor(
    readonly store: Omit<Store, "jobs" | "close">,
    readonly url: string,
  ) {}
  async migrate(): Promise<void> {}
  enqueue = async (_tx: Omit<Tx, "afterCommit">, _jobs: readonly NewJob[]): Promise<void> => unbuilt();
  start: JobQueue["start"] = async () => {};
  stop = async (): Promise<void> => {};
  counts = async (): Promise<WorkCounts> => unbuilt();
  failed = async (): Promise<FailedJob[]> => unbuilt();
  retryFailed = async (): Promise<number> => unbuilt();
  removeProject = async (): Promise<void> => {};
}
