import { sql } from "kysely";
import type { JobRow } from "../schema/jobs.ts";
import { isAnyOf } from "../sql.ts";
import { NO_PROJECT } from "../store.ts";
import { idText, type JobId, type JobStore, type JobTx, ONE_MORE_DEATH } from "./job-table.ts";
import { type JobRunner, MAX_UNSETTLED } from "./runner.ts";
import type { RunningJobs } from "./running-jobs.ts";
import { type JobHandler, LANES, type Lane } from "./types.ts";

/** How soon a job that another process added, or a change of the clock, is noticed. Looking writes nothing. */
const LONGEST_SLEEP_MS = 10_000;
/** Jobs that end at once follow each other for this long before requests get their turn. */
const SLICE_MS = 10;

type Candidate = JobRow & { rowid: number };

/**
 * Runs the jobs of an embedded store. One server owns its folder, so leases are held in memory: taking one costs no
 * commit, and those of a killed process end with it.
 */
export class SqliteWorker {
  private readonly leases = new Map<string, { rowid: number; settled: Promise<void> }>();
  private readonly room: Record<Lane, number> = { ...LANES };
  private readonly handlers: Map<string, JobHandler>;
  private unsettled = 0;
  private timer: NodeJS.Timeout | undefined;
  private looking: Promise<void> | undefined;
  private lookAgain = false;
  private sliceEnds = 0;
  private awaitingCommit = false;

  constructor(
    private readonly store: JobStore,
    handlers: readonly JobHandler[],
    private readonly runner: JobRunner,
    private readonly running: RunningJobs,
  ) {
    this.handlers = new Map(handlers.map((handler) => [handler.kind, handler]));
    this.looking = this.countDeaths().then(() => this.look());
  }

  holds(job: JobId): boolean {
    return this.leases.has(idText(job));
  }

  /** An empty write resolves no sooner than the open transaction ends. */
  wakeAfterCommit(): void {
    if (this.awaitingCommit) return;
    this.awaitingCommit = true;
    const ended = (): void => {
      this.awaitingCommit = false;
      this.wake();
    };
    this.store.write(NO_PROJECT, async () => {}).then(ended, ended);
  }

  async stop(): Promise<void> {
    this.runner.abort();
    // A stop that is cut short is no job's fault.
    this.running.clear();
    await this.looking;
    clearTimeout(this.timer);
    await Promise.all([...this.leases.values()].map((lease) => lease.settled));
    this.running.close();
  }

  private async countDeaths(): Promise<void> {
    if (this.running.died.length === 0) return;
    const count = ({ db }: JobTx) =>
      db
        .updateTable("jobs")
        .set({ deaths: ONE_MORE_DEATH })
        .where(isAnyOf("sqlite", "rowid", this.running.died))
        .execute();
    await this.runner.persist(() => this.store.write(NO_PROJECT, count));
  }

  private wake(): void {
    this.lookAgain = true;
    if (!this.runner.stopping) this.looking ??= this.look();
  }

  private async look(): Promise<void> {
    do {
      if (performance.now() > this.sliceEnds) {
        await new Promise(setImmediate);
        this.sliceEnds = performance.now() + SLICE_MS;
      }
      this.lookAgain = false;
      const nextAt = (await this.runner.persist(() => this.startDueJobs())) ?? 0;
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.wake(), Math.max(0, Math.min(nextAt - Date.now(), LONGEST_SLEEP_MS)));
    } while (this.lookAgain && !this.runner.stopping);
    this.looking = undefined;
  }

  /** Gives the time at which the next job is due that there would be room for. */
  private async startDueJobs(): Promise<number> {
    let nextAt = Number.POSITIVE_INFINITY;
    for (const lane of Object.keys(LANES) as Lane[]) {
      if (this.room[lane] === 0 || this.unsettled >= MAX_UNSETTLED || this.runner.stopping) continue;
      const now = Date.now();
      const candidates = await this.candidates(lane, now);
      for (const job of candidates) {
        if (job.runAt > now) nextAt = Math.min(nextAt, job.runAt);
        else if (this.room[lane] > 0 && !this.holds(job)) {
          this.leases.set(idText(job), { rowid: job.rowid, settled: this.run(job) });
        }
      }
    }
    return nextAt;
  }

  /**
   * The first due jobs and the first later one of each kind and priority, in the order of running. Stepping through
   * the index like this keeps a million scheduled jobs from standing before a due one of lower priority.
   */
  private async candidates(lane: Lane, now: number): Promise<Candidate[]> {
    const kinds = [...this.handlers.values()].filter((handler) => handler.lane === lane).map(({ kind }) => kind);
    if (kinds.length === 0) return [];
    const leased = [...this.leases.values()].map((lease) => lease.rowid);
    const ofKind = sql`from jobs indexed by jobs_in_order where "failedAt" is null and kind = level.kind`;
    const ofLevel = sql`select rowid ${ofKind} and priority = level.priority`;
    const { rows } = await sql<Candidate>`
      with recursive level (kind, priority) as (
        select value, -1e300 from json_each(${JSON.stringify(kinds)})
        union all
        select kind, (select min(priority) ${ofKind} and priority > level.priority) from level where priority is not null)
      select job.rowid, job.* from level cross join jobs job on job.rowid in (
        ${ofLevel} and "runAt" <= ${now} and rowid not in (select value from json_each(${JSON.stringify(leased)}))
        order by "runAt" limit ${this.room[lane]})
      union all
      select job.rowid, job.* from level cross join jobs job on job.rowid = (
        ${ofLevel} and "runAt" > ${now} order by "runAt" limit 1)`.execute(this.store.db);
    return rows.sort((a, b) => a.priority - b.priority || a.runAt - b.runAt || a.rowid - b.rowid);
  }

  private async run(job: Candidate): Promise<void> {
    const handler = this.handlers.get(job.kind) as JobHandler;
    this.room[handler.lane]--;
    const change = await this.runner.run(handler, job, (work) => this.running.during(job.rowid, work));
    // Its place is free before its outcome is written, or a lane would run no more jobs per commit than it is wide.
    this.room[handler.lane]++;
    this.unsettled++;
    this.wake();
    await this.runner.settle(job, change);
    this.unsettled--;
    this.leases.delete(idText(job));
    this.wake();
  }
}
