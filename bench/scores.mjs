// SQL over 100,000 rows of a store of a million answers, and exporting all of them.
import { setTimeout as sleep } from "node:timers/promises";
import { largeStore } from "./lib/large-store.mjs";
import { median, quick, report } from "./lib/report.mjs";
import { KEY, startServer } from "./lib/server.mjs";

const location = await largeStore(quick ? 20_000 : 1_000_000);
const server = await startServer(location);

const query = (sql) => server.api("POST", "/query", { sql, days: 9 });
const [[rows]] = (await query("SELECT count(*) FROM scores")).rows;
const times = [];
for (let round = 0; round < 5; round++) {
  const start = performance.now();
  await query(`SELECT avg(score) AS value FROM "_agent_score_traces" WHERE scorer_kind = 'evaluator'`);
  times.push(performance.now() - start);
}
report("the evaluators' mean by SQL", median(times), { unit: "ms", atMost: 500, note: `${rows} rows in range` });

/** Reads an export to its end, and gives its lines, seconds and the server's peak memory. */
async function drain(path) {
  const result = { lines: 0, peak: 0, seconds: -performance.now() / 1000 };
  const watch = setInterval(() => {
    result.peak = Math.max(result.peak, server.memory());
  }, 50);
  const response = await fetch(`${server.url}/api/v1/exports/${path}`, { headers: { authorization: `Bearer ${KEY}` } });
  for await (const chunk of response.body)
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) result.lines++;
  await sleep(60);
  clearInterval(watch);
  return { ...result, seconds: result.seconds + performance.now() / 1000 };
}

for (const path of ["conversations?", "scores?format=csv&"]) {
  const [tenth, all] = [await drain(`${path}days=9`), await drain(`${path}days=90`)];
  report(`memory to export ${path.split("?")[0]}: all / a tenth`, all.peak / tenth.peak, {
    unit: "×",
    atMost: 1.5,
    note: `${Math.round(all.peak)} MB, ${all.lines} lines in ${Math.round(all.seconds)} s`,
  });
}
await server.stop();
await location.remove();
