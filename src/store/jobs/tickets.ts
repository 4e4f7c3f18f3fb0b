import { type RawBuilder, sql } from "kysely";
import { storable } from "../kysely.ts";
import type { JobRow } from "../schema/jobs.ts";
import type { Reader } from "../store.ts";
import type { JobId } from "./job-table.ts";

/*
 * On PostgreSQL, graphile-worker decides which process runs what and when. Each waiting row of `jobs` has one
 * graphile-worker job, its ticket, which only names the row. A ticket whose row is running, not due or gone does
 * nothing, so one too many is harmless.
 */

/** A schema of our own, as the queries below spell it: another program in the database may use graphile-worker too. */
export const TICKET_SCHEMA = "marksheet_queue";

/** What a ticket carries; its task is the job's kind. */
export type TicketPayload = Pick<JobId, "projectKey" | "key">;

/** Hashed, since graphile-worker limits the length of a key. */
const TICKET_KEY = sql`encode(sha256(convert_to(concat_ws(' ', job."projectKey", job.kind, job.key), 'UTF8')), 'base64')`;
const DUE_AT = sql`to_timestamp(job."runAt" / 1000.0)`;
const WAITING = sql`job.lease is null and job."failedAt" is null`;
/** In a lateral subquery this is one index look-up a job. A join would scan a table whose statistics lag behind it. */
const SAME_JOB = sql`job."projectKey" = given."projectKey" and job.kind = given.kind and job.key = given.key`;

function listed(jobs: readonly JobId[]): RawBuilder<unknown> {
  return sql`unnest(${jobs.map((job) => job.projectKey)}::bigint[], ${jobs.map((job) => job.kind)}::text[],
    ${jobs.map((job) => storable(job.key))}::text[])`;
}

/** Adds or replaces the tickets of those of `jobs` that wait. */
export async function issueTickets({ db }: Reader, jobs: readonly JobId[]): Promise<void> {
  // add_jobs skips a ticket that a worker takes at that very moment, and replaces it when asked again.
  for (let left = jobs; left.length > 0; ) {
    const skipped = await sql<JobId>`
      with waiting as (
        select job."projectKey", job.kind, job.key, ${TICKET_KEY} as ticket, ${DUE_AT} as due, job.priority
        from ${listed(left)} as given ("projectKey", kind, key), lateral (
          select * from jobs job where ${SAME_JOB} and ${WAITING} for update) job)
      select "projectKey", kind, key from waiting where ticket in (
        select ticket from waiting
        except
        select key from marksheet_queue.add_jobs(array(
          select (kind, json_build_object('projectKey', "projectKey", 'key', key), null, due, null, ticket,
            greatest(-32768, least(32767, priority)), null)::marksheet_queue.job_spec
          from waiting)))`.execute(db);
    left = skipped.rows;
  }
}

export async function removeTickets({ db }: Reader, jobs: readonly JobId[]): Promise<void> {
  await sql`select count(marksheet_queue.remove_job(${TICKET_KEY}))
    from ${listed(jobs)} as job ("projectKey", kind, key)`.execute(db);
}

/** Takes the job that a ticket names, if it is there to take. May be repeated with the same lease. */
export async function leaseJob({ db }: Reader, job: JobId, lease: string): Promise<JobRow | undefined> {
  const { rows } = await sql<JobRow>`update jobs job set lease = ${lease}
    where "projectKey" = ${job.projectKey} and kind = ${job.kind} and key = ${job.key}
      and (lease = ${lease} or ${WAITING} and ${DUE_AT} <= now())
    returning *`.execute(db);
  return rows[0];
}

/**
 * Like `leaseJob` for many, but it passes over rows that another transaction holds: waiting for one while holding the
 * rest could deadlock with an enqueue. Nor does it wait for the disk, since a lost lease only makes a job run again.
 */
export async function leaseFreeJobs({ db }: Reader, jobs: readonly JobId[], lease: string): Promise<JobRow[]> {
  const { rows } = await sql<JobRow>`update jobs set lease = ${lease}
    where ctid = any(array(
      select free.ctid from ${listed(jobs)} as given ("projectKey", kind, key), lateral (
        select ctid from jobs job where ${SAME_JOB} and ${WAITING} and ${DUE_AT} <= now() for update skip locked) free))
      and (select set_config('synchronous_commit', 'off', true)) = 'off'
    returning *`.execute(db);
  return rows;
}

/** Deletes those of these jobs that nothing has replaced or taken over since they were leased, and gives them. */
export async function deleteLeasedJobs({ db }: Reader, jobs: readonly JobRow[]): Promise<JobId[]> {
  const { rows } = await sql<JobId>`delete from jobs where ctid = any(array(
      select done.ctid from unnest(${jobs.map((job) => job.projectKey)}::bigint[], ${jobs.map((job) => job.kind)}::text[],
        ${jobs.map((job) => job.key)}::text[], ${jobs.map((job) => job.revision)}::bigint[],
        ${jobs.map((job) => job.lease)}::text[]) as given ("projectKey", kind, key, revision, lease), lateral (
        select ctid, revision, lease from jobs job where ${SAME_JOB} limit 1) done
      where done.revision = given.revision and done.lease = given.lease))
      and revision = any(${jobs.map((job) => job.revision)}::bigint[])
    returning "projectKey", kind, key`.execute(db);
  return rows;
}

/** Waiting jobs whose ticket is gone, or was taken by a worker that may never use it. */
export async function jobsWithoutTicket({ db }: Reader): Promise<JobId[]> {
  const { rows } = await sql<JobId>`select "projectKey", kind, key from jobs job where ${WAITING} and not exists (
    select 1 from marksheet_queue.jobs ticket
    where ticket.key = ${TICKET_KEY} and ticket.locked_at is null and ticket.attempts < ticket.max_attempts)`.execute(
    db,
  );
  return rows;
}

/** Frees the tickets that these pools hold, and deletes those that newer ones have replaced. */
export async function releaseTickets({ db }: Reader, poolIds: readonly string[]): Promise<void> {
  await sql`select marksheet_queue.force_unlock_workers(${poolIds}::text[])`.execute(db);
  await sql`select count(*) from marksheet_queue.complete_jobs(array(
    select id from marksheet_queue.jobs where key is null and locked_at is null))`.execute(db);
}

/** Every add_jobs draws a 32-bit task id, used or not, so a busy installation would run out of them. */
export async function letTaskIdsCycle({ db }: Reader): Promise<void> {
  await sql`do $$ begin
    if not (select seqcycle from pg_sequence
            where seqrelid = pg_get_serial_sequence('marksheet_queue._private_tasks', 'id')::regclass) then
      alter table marksheet_queue._private_tasks alter id set cycle;
    end if;
  end $$`.execute(db);
}
