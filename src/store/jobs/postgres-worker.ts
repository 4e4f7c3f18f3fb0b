import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Logger, runTaskList, type Task, type WorkerPool } from "graphile-worker";
import { sql } from "kysely";
import type pg from "pg";
import type { Reader } from "../store.ts";
import { type JobId, type JobStore, ONE_MORE_DEATH } from "./job-table.ts";
import { Leases } from "./leases.ts";
import { type JobRunner, MAX_UNSETTLED } from "./runner.ts";
import { ticketConnections } from "./ticket-connections.ts";
import { issueTickets, jobsWithoutTicket, releaseTickets, TICKET_SCHEMA, type TicketPayload } from "./tickets.ts";
import { type JobHandler, LANES, type Lane } from "./types.ts";

const BEAT_MS = 5000;
/** A worker that has been silent for this long is taken for dead, and its jobs run elsewhere. */
const DEAD_AFTER_MS = 30_000;
/** Beats to wait after an outage, in which the other workers could not report either. */
const GRACE_BEATS = 2;
/** New jobs are notified. This is for those whose time has come. */
const POLL_MS = 500;
const TICKETS_PER_REPAIR = 500;

/** The database's clock, which all workers share. */
const NOW = sql<number>`(extract(epoch from now()) * 1000)::bigint`;

/** Keeps `work` in `set` until it ends. */
function held(set: Set<Promise<void>>, work: Promise<void>): Promise<void> {
  const kept = work.finally(() => set.delete(kept));
  set.add(kept);
  return kept;
}

/** Runs a graphile-worker pool for each lane, reports that this process lives, and takes over from those that died. */
export class PostgresWorker {
  private readonly id = randomUUID();
  private readonly pools = new Map<Lane, WorkerPool>();
  /** Also of pools that have ended, which may still hold tickets. */
  private readonly poolIds: string[] = [];
  private readonly connections: pg.Pool;
  private readonly leases: Leases;
  private readonly running = new Set<Promise<void>>();
  private readonly unsettled = new Set<Promise<void>>();
  private readonly stopped = new AbortController();
  private readonly beating: Promise<void>;
  /** After a fault, a ticket may be lost or stuck. Rows that were copied into the store have none either. */
  private needsRepair = true;

  constructor(
    private readonly store: JobStore,
    url: string,
    private readonly handlers: readonly JobHandler[],
    private readonly runner: JobRunner,
  ) {
    this.connections = ticketConnections(url, () => this.noteFault());
    this.leases = new Leases(store, this.id, runner);
    this.beating = this.keepBeating();
  }

  async stop(): Promise<void> {
    this.runner.abort();
    this.stopped.abort();
    await this.beating;
    await Promise.allSettled([...this.pools.values()].map((pool) => pool.gracefulShutdown()));
    await Promise.allSettled(this.running);
    await Promise.all([...this.unsettled, this.connections.end()]);
    // Whatever this process could not put back is found by the next beat of any other.
    await this.store.db
      .updateTable("job_workers")
      .set({ seenAt: 0 })
      .where("id", "=", this.id)
      .execute()
      .catch((error: unknown) => this.runner.onError(error));
  }

  private noteFault(): void {
    this.needsRepair = true;
  }

  private async keepBeating(): Promise<void> {
    let grace = 0;
    do {
      try {
        await this.report();
        if (this.startMissingPools()) await this.report();
        if (grace > 0) grace--;
        await this.recover(grace === 0);
      } catch (error) {
        this.runner.onError(error);
        this.noteFault();
        grace = GRACE_BEATS + 1;
      }
    } while (await sleep(BEAT_MS, true, { signal: this.stopped.signal }).catch(() => false));
  }

  private async report(): Promise<void> {
    const life = { pools: JSON.stringify(this.poolIds), seenAt: NOW };
    await this.store.db
      .insertInto("job_workers")
      .values({ id: this.id, ...life })
      .onConflict((conflict) => conflict.column("id").doUpdateSet(life))
      .execute();
  }

  private startMissingPools(): boolean {
    const lanes = new Set(this.handlers.map(({ lane }) => lane).filter((lane) => !this.pools.has(lane)));
    for (const lane of lanes) {
      let pool: WorkerPool | undefined;
      const retire = (): void => this.retire(lane, pool);
      pool = this.startPool(lane, retire);
      this.pools.set(lane, pool);
      this.poolIds.push(pool.id);
      pool.promise.then(retire, retire);
    }
    return lanes.size > 0;
  }

  /**
   * A pool that has met a fault may never take a ticket again, nor finish its shutdown. So it makes way at once for a
   * new one at the next beat, while the jobs that it has started run on.
   */
  private retire(lane: Lane, pool: WorkerPool | undefined): void {
    this.noteFault();
    if (!pool || this.pools.get(lane) !== pool) return;
    this.pools.delete(lane);
    void Promise.allSettled([pool.gracefulShutdown()]);
  }

  private startPool(lane: Lane, onFault: () => void): WorkerPool {
    const tasks = this.handlers
      .filter((handler) => handler.lane === lane)
      .map((handler): [string, Task] => [
        handler.kind,
        (ticket) => held(this.running, this.run(handler, { ...(ticket as TicketPayload), kind: handler.kind })),
      ]);
    const logger = new Logger(() => (level) => {
      // Not from within the pool's own call, which may be halfway through a change.
      if (level === "error") setImmediate(onFault);
    });
    // One query takes tickets for the whole lane: few, so that other processes and urgent jobs get their share.
    const localQueue = { size: Math.ceil(LANES[lane] / 4), ttl: 2000 };
    return runTaskList(
      {
        schema: TICKET_SCHEMA,
        concurrency: LANES[lane],
        pollInterval: POLL_MS,
        noHandleSignals: true,
        logger,
        preset: { worker: { localQueue, completeJobBatchDelay: 20, failJobBatchDelay: 20 } },
      },
      Object.fromEntries(tasks),
      this.connections,
    );
  }

  private async run(handler: JobHandler, id: JobId): Promise<void> {
    const job = await this.leases.take(id);
    if (!job) return;
    const settled = held(this.unsettled, this.runner.settle(job, await this.runner.run(handler, job)));
    // Its place is free before its outcome is written. If this process dies first, the lease leads to the job.
    if (this.unsettled.size >= MAX_UNSETTLED) await settled;
  }

  private async recover(buryDead: boolean): Promise<void> {
    const { db } = this.store;
    const silent = db
      .selectFrom("job_workers")
      .selectAll()
      .where("seenAt", "<", sql<number>`${NOW} - ${DEAD_AFTER_MS}`);
    const dead = buryDead ? await silent.execute() : [];
    if (dead.length === 0 && !this.needsRepair) return;
    this.needsRepair = false;
    const deadIds = dead.map((worker) => worker.id);
    // A worker that stopped cleanly has set its time to zero.
    const killedIds = dead.flatMap(({ id, seenAt }) => (seenAt > 0 ? id : []));
    const heldBy = (ids: string[]) => sql`split_part(lease, ' ', 1) = any(${ids}::text[])`;
    await sql`update jobs set lease = null, deaths = case when ${heldBy(killedIds)} then ${ONE_MORE_DEATH} else deaths end
      where lease is not null and ${heldBy(deadIds)}`.execute(db);
    const jobs = await jobsWithoutTicket(this.store);
    for (let start = 0; start < jobs.length; start += TICKETS_PER_REPAIR) {
      if (this.runner.stopping) return;
      await issueTickets(this.store, jobs.slice(start, start + TICKETS_PER_REPAIR));
      await this.report();
    }
    if (dead.length === 0) return;
    await releaseTickets(
      this.store,
      dead.flatMap((worker) => JSON.parse(worker.pools) as string[]),
    );
    await db.deleteFrom("job_workers").where("id", "in", deadIds).execute();
  }
}

export async function hasLiveWorkers({ db }: Reader): Promise<boolean> {
  const live = db.selectFrom("job_workers").select("id").where("seenAt", ">=", sql<number>`${NOW} - ${DEAD_AFTER_MS}`);
  return (await live.limit(1).execute()).length > 0;
}
