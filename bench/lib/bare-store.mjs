import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";

const BATCH = 100;
const SCORES = 5;
const SCHEMA = `
  create table documents (id text primary key, body text);
  create table scores (id text, rule integer, at bigint, score double precision);
  create index scores_by_time on scores (at);
  create table jobs (id text, due bigint);
  create table rollups (day integer, rule integer, count bigint, sum double precision, primary key (day, rule))`;
const ROLL_UP =
  "on conflict (day, rule) do update set count = rollups.count + excluded.count, sum = rollups.sum + excluded.sum";

/**
 * The yardstick for ingest: conversations a second when nothing is done but to write each document, five scores, a job
 * and a rollup, 100 to a durable transaction, with no HTTP, parsing or scoring.
 */
export async function bareStoreRate({ data, databaseUrl }, documents) {
  const store = databaseUrl ? await barePostgres(databaseUrl) : bareSqlite(join(data, "bare.db"));
  const start = performance.now();
  for (let first = 0; first < documents.length; first += BATCH) {
    const batch = documents
      .slice(first, first + BATCH)
      .map((body, index) => [`chat-${first + index}`, body.toString()]);
    await store.write(batch);
  }
  const seconds = (performance.now() - start) / 1000;
  await store.close();
  return documents.length / seconds;
}

function bareSqlite(path) {
  const db = new DatabaseSync(path);
  db.exec(`pragma journal_mode = wal; pragma synchronous = full; ${SCHEMA}`);
  const [document, score, job, rollup] = [
    "documents values (?, ?)",
    "scores values (?, ?, ?, ?)",
    "jobs values (?, ?)",
    `rollups values (1, ?, ?, ?) ${ROLL_UP}`,
  ].map((rest) => db.prepare(`insert into ${rest}`));
  return {
    write(batch) {
      db.exec("begin immediate");
      for (const [id, body] of batch) {
        document.run(id, body);
        for (let rule = 0; rule < SCORES; rule++) score.run(id, rule, Date.now(), 75);
        job.run(id, Date.now());
      }
      for (let rule = 0; rule < SCORES; rule++) rollup.run(rule, batch.length, 75 * batch.length);
      db.exec("commit");
    },
    close: () => db.close(),
  };
}

async function barePostgres(url) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(SCHEMA);
  return {
    async write(batch) {
      const ids = batch.map(([id]) => id);
      const values = batch.map((_, index) => `($${2 * index + 1}, $${2 * index + 2})`).join();
      const rules = `generate_series(1, ${SCORES}) rule`;
      await client.query("begin");
      await client.query(`insert into documents values ${values}`, batch.flat());
      await client.query(`insert into scores select id, rule, $2, 75 from unnest($1::text[]) id, ${rules}`, [
        ids,
        Date.now(),
      ]);
      await client.query("insert into jobs select id, $2 from unnest($1::text[]) id", [ids, Date.now()]);
      await client.query(`insert into rollups select 1, rule, $1::int, 75 * $1::int from ${rules} ${ROLL_UP}`, [
        batch.length,
      ]);
      await client.query("commit");
    },
    close: () => client.end(),
  };
}
