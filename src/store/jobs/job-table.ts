import { randomInt } from "node:crypto";
import { type RawBuilder, sql } from "kysely";
import type { JobRow } from "../schema/jobs.ts";
import type { Store, Tx } from "../store.ts";
import { DEATHS_BEFORE_ALONE, type FailedJob, type NewJob, type WorkCounts } from "./types.ts";

export type JobStore = Omit<Store, "jobs" | "close">;
export type JobTx = Omit<Tx, "afterCommit">;
export type JobId = Pick<JobRow, "projectKey" | "kind" | "key">;

const ID_COLUMNS = ["projectKey", "kind", "key"] as const;
/** Rows that one write changes, so that live ingest gets its turn. */
const BATCH = 500;

export const idText = ({ projectKey, kind, key }: JobId): string => `${projectKey} ${kind} ${key}`;

/** The table `jobs`, which says on both stores what is left to do. A subclass gets the jobs in it run. */
export abstract class JobTable {
  constructor(readonly store: JobStore) {}

  /** Called in the transaction that made these jobs wait. */
  protected abstract announce(tx: JobTx, jobs: readonly JobRow[]): Promise<void>;
  /** Called in the transaction that deleted these jobs. */
  protected async withdraw(_tx: JobTx, _jobs: readonly JobId[]): Promise<void> {}

  async enqueue(tx: JobTx, jobs: readonly NewJob[]): Promise<void> {
    if (jobs.length === 0) return;
    const now = Date.now();
    const revision = randomInt(2 ** 47);
    const rows = [...new Map(jobs.map((job) => [idText(job), job])).values()].map((job): JobRow => {
      const runAt = Math.ceil(job.runAt ?? now);
      return {
        projectKey: job.projectKey,
        kind: job.kind,
        key: job.key,
        payload: JSON.stringify(job.payload ?? null),
        priority: job.priority ?? 0,
        runAt,
        pendingAt: runAt,
        attempts: 0,
        revision,
        error: null,
        failedAt: null,
      };
    });
    await tx.insertMany("jobs", rows, { key: ID_COLUMNS, action: "replace" });
    await this.announce(tx, rows);
  }

  async counts(projectKey: number): Promise<WorkCounts> {
    const now = Date.now();
    const jobs = sql`from jobs where "projectKey" = ${projectKey}`;
    // Each part reads one range of a narrow index.
    const { rows } = await sql<Omit<WorkCounts, "oldestSeconds"> & { oldest: number | null }>`select
      (select count(*) ${jobs} and "pendingAt" <= ${now}) as pending,
      (select count(*) ${jobs} and "pendingAt" > ${now}) as scheduled,
      (select count(*) ${jobs} and "failedAt" is not null) as failed,
      (select min("pendingAt") ${jobs} and "pendingAt" <= ${now}) as oldest`.execute(this.store.slow.db);
    const { oldest, ...counts } = rows[0] as (typeof rows)[number];
    return { ...counts, oldestSeconds: oldest === null ? null : (now - oldest) / 1000 };
  }

  failed(projectKey: number, limit: number, after?: Omit<FailedJob, "error">): Promise<FailedJob[]> {
    let query = this.store.db
      .selectFrom("jobs")
      .select(["kind", "key", "error", "failedAt"])
      .where("projectKey", "=", projectKey)
      .where("failedAt", "is not", null);
    if (after) {
      query = query.where(sql<boolean>`("failedAt", kind, key) < (${after.failedAt}, ${after.kind}, ${after.key})`);
    }
    return query.orderBy(sql`"failedAt" desc, kind desc, key desc`).limit(limit).$castTo<FailedJob>().execute();
  }

  retryFailed(projectKey: number): Promise<number> {
    const now = Date.now();
    return this.inBatches(projectKey, async (tx) => {
      const rows = await tx.db
        .updateTable("jobs")
        .set({ runAt: now, pendingAt: now, attempts: 0, deaths: 0, error: null, failedAt: null })
        .where(oneBatch(sql`"projectKey" = ${projectKey} and "failedAt" <= ${now}`))
        .returningAll()
        .execute();
      await this.announce(tx, rows);
      return rows.length;
    });
  }

  async removeProject(projectKey: number): Promise<void> {
    await this.inBatches(projectKey, async (tx) => {
      const rows = await tx.db
        .deleteFrom("jobs")
        .where(oneBatch(sql`"projectKey" = ${projectKey}`))
        .returning(ID_COLUMNS)
        .execute();
      await this.withdraw(tx, rows);
      return rows.length;
    });
  }

  private async inBatches(projectKey: number, change: (tx: Tx) => Promise<number>): Promise<number> {
    for (let total = 0; ; ) {
      const changed = await this.store.write(projectKey, change);
      total += changed;
      if (changed < BATCH) return total;
    }
  }
}

/** For a job that a dead process held. Any of those may be the cause, so this alone never brings one to fail. */
export const ONE_MORE_DEATH = sql<number>`deaths + case when deaths < ${sql.lit(DEATHS_BEFORE_ALONE)} then 1 else 0 end`;

function oneBatch(condition: RawBuilder<unknown>): RawBuilder<boolean> {
  return sql`("projectKey", kind, key) in (select "projectKey", kind, key from jobs where ${condition} limit ${BATCH})`;
}
