import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { Allowance } from "../../core/batches/allowance.ts";
import { messageOf, UserError } from "../../core/errors.ts";
import type { Json } from "../../core/json.ts";
import type { JobRow } from "../schema/jobs.ts";
import { idText, type JobId, type JobStore, type JobTx } from "./job-table.ts";
import {
  DEATHS_BEFORE_ALONE,
  type Job,
  type JobHandler,
  type JobOutcome,
  MAX_ATTEMPTS,
  type OnJobError,
} from "./types.ts";

const MAX_ERROR_LENGTH = 2000;
const UNAVAILABLE_WAIT_MS = 2000;
const STORE_RETRY_MS = 1000;
const SETTLED_PER_WRITE = 200;
/** More than all lanes have, so only a job that runs alone makes others wait. */
const ALL_PLACES = 1_000_000;
const KILLS_ITS_PROCESS = `The process ended abruptly each of the ${MAX_ATTEMPTS} times that it ran this job, most likely for lack of memory. Give it more, then retry the job.`;
/** While this many outcomes wait to be written, as on a full disk, no further job starts. */
export const MAX_UNSETTLED = 400;

/** What a run changes in its job's row, or that the row goes. */
export type Change = Partial<JobRow> | "done";

type Around = (work: () => Promise<Change>) => Promise<Change>;

interface Settlement {
  row: JobRow;
  change: Change;
  written(): void;
}

/** What a store with round trips does for many jobs at once, in the transaction that records their outcomes. */
interface BulkWrites {
  /** Gives the jobs that it deleted. */
  deleteDone(tx: JobTx, jobs: JobRow[]): Promise<JobId[]>;
  /** Called with the jobs that are to run again. */
  requeue(tx: JobTx, jobs: JobRow[]): Promise<void>;
}

/** Runs handlers and records their outcomes, in the same way on both stores. */
export class JobRunner {
  stopping = false;
  private readonly places = new Allowance(ALL_PLACES);
  private readonly running = new Set<AbortController>();
  private readonly unwritten = new Map<number, Settlement[]>();

  constructor(
    private readonly store: JobStore,
    readonly onError: OnJobError,
    private readonly bulk?: BulkWrites,
  ) {}

  abort(): void {
    this.stopping = true;
    for (const controller of this.running) controller.abort();
  }

  /** Never throws. `around` wraps the time in which the handler really runs. */
  async run(handler: JobHandler, row: JobRow, around: Around = (work) => work()): Promise<Change> {
    const deaths = row.deaths ?? 0;
    if (deaths >= MAX_ATTEMPTS) {
      await handler.abandon?.(jobOf(row, new AbortController().signal), KILLS_ITS_PROCESS).catch(this.onError);
      return { attempts: MAX_ATTEMPTS, ...failure(KILLS_ITS_PROCESS) };
    }
    if (deaths < DEATHS_BEFORE_ALONE) return this.places.use(1, () => around(() => this.attempt(handler, row)));
    return this.places.use(ALL_PLACES, async () => {
      if (this.stopping) return {};
      // Its death is counted beforehand, and taken back before any other job can bring the process down.
      await this.setDeaths(row, deaths + 1);
      const change = await this.attempt(handler, row);
      await this.setDeaths(row, change === "done" ? 0 : (change.deaths ?? deaths));
      return change;
    });
  }

  private async setDeaths({ projectKey, kind, key }: JobRow, deaths: number): Promise<void> {
    const update = ({ db }: JobTx) =>
      db
        .updateTable("jobs")
        .set({ deaths })
        .where((job) => job.and({ projectKey, kind, key }))
        .execute();
    await this.persist(() => this.store.write(projectKey, update));
  }

  private async attempt(handler: JobHandler, row: JobRow): Promise<Change> {
    if (this.stopping) return {};
    // A signal for each run, since listeners that handlers leave on a shared one would pile up.
    const controller = new AbortController();
    const job = jobOf(row, controller.signal);
    this.running.add(controller);
    try {
      const change = changeOf(await handler.run(job));
      return change === "done" ? change : { ...change, deaths: 0 };
    } catch (error) {
      if (this.stopping) return {};
      this.onError(error, job);
      return changeAfterFault(error, job.attempt);
    } finally {
      this.running.delete(controller);
    }
  }

  /** Resolves once the change is stored, in one write with the project's others, or once a stop has given up on it. */
  settle(row: JobRow, change: Change): Promise<void> {
    return new Promise((written) => {
      const waiting = this.unwritten.get(row.projectKey);
      if (waiting) waiting.push({ row, change, written });
      else void this.flush(row.projectKey, [{ row, change, written }]);
    });
  }

  /** Repeats `work` until the store takes it or the process stops. */
  async persist<T>(work: () => Promise<T>): Promise<T | undefined> {
    for (let first = true; ; first = false) {
      try {
        return await work();
      } catch (error) {
        if (first) this.onError(error);
        if (this.stopping) return undefined;
        await sleep(STORE_RETRY_MS);
      }
    }
  }

  private async flush(projectKey: number, waiting: Settlement[]): Promise<void> {
    this.unwritten.set(projectKey, waiting);
    while (waiting.length > 0) {
      let batch = waiting.slice(0, SETTLED_PER_WRITE);
      await this.persist(() =>
        this.store.write(projectKey, async (tx) => {
          // More have ended while this write waited for its turn.
          batch = waiting.slice(0, SETTLED_PER_WRITE);
          const again: JobRow[] = [];
          const done = batch.flatMap(({ row, change }) => (change === "done" ? row : []));
          const deleted = new Set(done.length > 0 ? (await this.bulk?.deleteDone(tx, done))?.map(idText) : []);
          for (const { row, change } of batch) {
            if (!deleted.has(idText(row)) && (await record(tx, row, change))) again.push(row);
          }
          if (again.length > 0) await this.bulk?.requeue(tx, again);
        }),
      );
      for (const { written } of waiting.splice(0, batch.length)) written();
    }
    this.unwritten.delete(projectKey);
  }
}

function jobOf({ projectKey, kind, key, payload, attempts, deaths = 0 }: JobRow, signal: AbortSignal): Job {
  const attempt = Math.min(MAX_ATTEMPTS, attempts + deaths + 1);
  return { projectKey, kind, key, payload: JSON.parse(payload) as Json, attempt, signal };
}

function changeOf(outcome: JobOutcome | undefined): Change {
  if (!outcome) return "done";
  const payload = outcome.payload === undefined ? {} : { payload: JSON.stringify(outcome.payload) };
  if ("failed" in outcome) return { ...payload, ...failure(outcome.failed) };
  const runAt = Math.ceil("retryAt" in outcome ? outcome.retryAt : outcome.scheduleAt);
  if (Number.isNaN(new Date(runAt).getTime())) throw new Error(`The job asked to run again at ${runAt}.`);
  // A job that recurs starts each round with all its attempts.
  return "retryAt" in outcome ? { ...payload, runAt } : { ...payload, runAt, pendingAt: runAt, attempts: 0 };
}

function changeAfterFault(error: unknown, attempt: number): Change {
  if (error instanceof UserError && error.code === "unavailable") return { runAt: Date.now() + UNAVAILABLE_WAIT_MS };
  if (attempt >= MAX_ATTEMPTS) return { attempts: attempt, deaths: 0, ...failure(messageOf(error)) };
  return { attempts: attempt, deaths: 0, runAt: Date.now() + Math.round(Math.exp(attempt) * 1000) };
}

function failure(message: string): Partial<JobRow> {
  return { error: message.slice(0, MAX_ERROR_LENGTH).toWellFormed(), failedAt: Date.now(), pendingAt: null };
}

/** Says whether the job is to run again. A repeat, after a commit whose reply was lost, changes nothing. */
async function record({ db }: JobTx, row: JobRow, change: Change): Promise<boolean> {
  const leased = sql<boolean>`"projectKey" = ${row.projectKey} and kind = ${row.kind} and key = ${row.key}
    and lease is not distinct from ${row.lease ?? null}`;
  const unreplaced = sql<boolean>`${leased} and revision = ${row.revision}`;
  const update = db.updateTable("jobs").set({ lease: null });
  if (change === "done") {
    if ((await db.deleteFrom("jobs").where(unreplaced).executeTakeFirstOrThrow()).numDeletedRows > 0) return false;
  } else if ((await update.set(change).where(unreplaced).executeTakeFirstOrThrow()).numUpdatedRows > 0) {
    return !change.failedAt;
  }
  // The newer enqueue wins over this run's outcome.
  const deaths = change === "done" ? 0 : change.deaths;
  const replaced = await update.set({ pendingAt: sql`"runAt"`, deaths }).where(leased).executeTakeFirstOrThrow();
  return replaced.numUpdatedRows > 0;
}
