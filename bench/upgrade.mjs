// A large store of 0.1.0, upgraded with kills on the way. Its figures must stay, and its pages their speed.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PAGES } from "./lib/pages.mjs";
import { fromRelease } from "./lib/release.mjs";
import { median, quick, report } from "./lib/report.mjs";
import { environment, MAIN, newLocation, startServer } from "./lib/server.mjs";

const ANSWERS = Number(/--answers=(\S+)/.exec(process.argv.join(" "))?.[1] ?? (quick ? 20_000 : 1_000_000));
const ROUNDS = quick ? 1 : 5;
const KILLS = 3;
const FIGURES = ["/overview?days=90", "/monitor?days=90", "/monitor/flagged?days=90", "/performance?days=90"];

// The store is always filled on SQLite, and moved to PostgreSQL as it is.
delete process.env.MARKSHEET_BENCH_DATABASE_URL;
const released = await (await fromRelease("large-store.mjs")).largeStore(ANSWERS);
const location = await newLocation();
cpSync(released.data, location.data, { recursive: true });
if (location.databaseUrl) {
  execFileSync(process.execPath, [MAIN, "migrate", "--data", location.data, "--to", location.databaseUrl], {
    stdio: "ignore",
  });
}

const started = performance.now();
let kills = 0;
for (let listening = false; kills < KILLS && !listening; ) {
  const child = spawn(process.execPath, [MAIN, "serve"], { env: { ...process.env, ...environment(location) } });
  const exited = once(child, "exit");
  const listens = once(child.stdout, "data").then(() => true);
  await Promise.race([once(child.stderr, "data"), listens]);
  listening = await Promise.race([sleep((ANSWERS / 200) * (kills + 1), false), listens]);
  child.kill("SIGKILL");
  await exited;
  if (!listening) kills += 1;
}
const server = await startServer(location);
report(`upgrade of ${ANSWERS.toLocaleString("en")} answers`, (performance.now() - started) / 1000, {
  unit: "s",
  note: `${server.memory("VmHWM").toFixed(0)} MB`,
});
report("kills in mid-upgrade", kills, { atLeast: KILLS });
const before = await (await fromRelease("server.mjs")).startServer(released);

/** Sums in another order differ in their last digits. */
function assertAlike(now, then, path) {
  if (typeof then === "number")
    assert.ok(Math.abs(now - then) <= 1e-6 * (1 + Math.abs(then)), `${path}: ${now}, not ${then}`);
  else if (then === null || typeof then !== "object") assert.equal(now, then, path);
  else
    for (const key of Array.isArray(then) ? ["length", ...then.keys()] : Object.keys(then))
      assertAlike(now[key], then[key], `${path}.${key}`);
}
const compared = FIGURES.flatMap((page) => PAGES[page].map((filter) => `${page}&${filter}`));
for (const path of compared) assertAlike(await server.api("GET", path), await before.api("GET", path), path);
report("responses with the same figures", compared.length);

if (!location.databaseUrl) {
  // The first start also prices past answers and sweeps the file.
  while ((await server.api("GET", "/work")).pending > 0) await sleep(1000);
  const size = ({ data }) => statSync(join(data, "marksheet.db")).size;
  report("the store's size / the release's", size(location) / size(released), { unit: "×" });
  for (const [page, filters] of Object.entries(PAGES)) {
    const times = [[], []];
    for (let round = 0; round <= ROUNDS; round++) {
      for (const [index, each] of [server, before].entries()) {
        const start = performance.now();
        for (const filter of filters) await each.api("GET", `${page}&${filter}`);
        if (round > 0) times[index].push((performance.now() - start) / filters.length);
      }
    }
    const [now, then] = times.map(median);
    report(`${page} / the release`, now / then, {
      unit: "×",
      atMost: 1.1,
      note: `${now.toFixed(1)} and ${then.toFixed(1)} ms`,
    });
  }
}
await Promise.all([server.stop(), before.stop()]);
await location.remove();
