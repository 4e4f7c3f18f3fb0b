// Work on a whole store of long runs, in a heap of 512 MB: each step's peak memory, as a share of the runs' size.
// It reads memory from /proc, so it needs Linux. `migrate` needs MARKSHEET_BENCH_MIGRATE_URL, a PostgreSQL server's URL.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { longRun } from "./lib/long-runs.mjs";
import { quick, report } from "./lib/report.mjs";
import { environment, MAIN, newLocation, startServer } from "./lib/server.mjs";

const SHAPES = quick
  ? [{ runs: 6, megabytes: 2 }]
  : [
      { runs: 60, megabytes: 20 },
      { runs: 250, megabytes: 5.6 },
    ];
const HEAP = { NODE_OPTIONS: "--max-old-space-size=512" };
const MIGRATE_URL = process.env.MARKSHEET_BENCH_MIGRATE_URL;
const PRINT_USAGE = `data:text/javascript,process.on("exit", () => console.log("\\n" + JSON.stringify(process.resourceUsage())))`;

/** Runs a command on a store, and gives its peak memory and processor time. */
async function command(location, ...args) {
  const child = spawn(process.execPath, ["--import", PRINT_USAGE, MAIN, ...args, "--json"], {
    env: { ...process.env, ...environment(location), ...HEAP },
  });
  const [output, errors, [code]] = await Promise.all([
    child.stdout.toArray(),
    child.stderr.toArray(),
    once(child, "exit"),
  ]);
  if (code !== 0) throw new Error(`${args[0]} failed: ${errors.join("")}`);
  const usage = JSON.parse(output.join("").trim().split("\n").at(-1));
  return { peak: usage.maxRSS / 1024, seconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6 };
}

/** The same for a request and the jobs that it starts, on a fresh server. Meanwhile a chat is sent every 50 ms. */
async function background(location, method, path, body) {
  const server = await startServer(location, HEAP);
  try {
    let [answered, longestWait] = [false, 0];
    const request = server.api(method, path, body).finally(() => {
      answered = true;
    });
    for (let done = false; !done; await sleep(50)) {
      const start = performance.now();
      await server.api("POST", "/conversations", { id: `live-${start}`, messages: [{ role: "user", content: "Hi" }] });
      longestWait = Math.max(longestWait, performance.now() - start);
      done = answered && (await server.api("GET", "/work")).pending === 0;
    }
    await request;
    if ((await server.api("GET", "/work")).failed > 0) throw new Error(`A job failed after ${method} ${path}.`);
    const [user, system] = readFileSync(`/proc/${server.pid}/stat`, "utf8").split(" ").slice(13, 15).map(Number);
    return { peak: server.memory("VmHWM"), seconds: (user + system) / 100, longestWait };
  } finally {
    await server.stop();
  }
}

for (const { runs, megabytes } of SHAPES) {
  const show = (name, { peak, seconds, longestWait }) => {
    const wait = longestWait ? `, a chat waited at most ${Math.round(longestWait)} ms` : "";
    report(`${name}, ${runs} runs of ${megabytes} MB`, peak / (runs * megabytes), {
      unit: "×",
      atMost: 0.75,
      note: `${Math.round(peak)} MB, ${seconds.toFixed(1)} s of CPU${wait}`,
    });
  };
  const [location, restored] = [await newLocation(), await newLocation()];
  try {
    const server = await startServer(location, HEAP);
    const startedAt = new Date(Date.now() - 5 * 86_400_000).toISOString();
    for (let number = 0; number < runs; number++) {
      const about = { startedAt, userId: number === 0 ? "first" : `user-${number % 2}` };
      await server.api("POST", "/conversations", longRun(number, megabytes * 1e6, about));
    }
    await server.stop();

    show("refiling", await background(location, "PATCH", "/settings", { timeZone: "Asia/Tokyo" }));
    show("rescoring", await background(location, "POST", "/rescore", {}));
    show("doctor", await command(location, "doctor"));
    const file = join(location.data, "store.backup");
    show("backup", await command(location, "backup", file));
    show("restore", await command(restored, "restore", file));
    if (MIGRATE_URL && !location.databaseUrl) {
      const target = await newLocation(MIGRATE_URL);
      show("migrate", await command(location, "migrate", "--to", target.databaseUrl).finally(target.remove));
    }
    show("erasing one run", await background(location, "DELETE", "/users/first"));
    show("erasing half", await background(location, "DELETE", "/users/user-1"));
    show("retention", await background(location, "PATCH", "/settings", { textRetentionDays: 2 }));
  } finally {
    await Promise.all([location.remove(), restored.remove()]);
  }
}
