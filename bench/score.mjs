// `marksheet score` against the least that any reader must do, and the command's start-up against Node's own.
import { spawn } from "node:child_process";
import { createWriteStream, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { chatLog } from "./lib/chat-log.mjs";
import { median, quick, report } from "./lib/report.mjs";

const MAIN = fileURLToPath(new URL("../dist/bin/marksheet.js", import.meta.url));
const MEGABYTES = quick ? 20 : 200;
const BASELINE = `
  const lines = require("node:readline").createInterface({ input: require("node:fs").createReadStream(process.argv[1]) });
  lines.on("line", (line) => JSON.parse(line));`;
const PRINT_PEAK = `data:text/javascript,process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))`;

async function node(args, input = []) {
  const started = performance.now();
  const child = spawn(process.execPath, args);
  const text = async (stream) => (await stream.setEncoding("utf8").toArray()).join("");
  const [stdout, stderr, code] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    new Promise((resolve) => child.on("close", resolve)),
    pipeline(input, child.stdin),
  ]);
  if (code !== 0) throw new Error(`Exit code ${code}: ${stderr}`);
  return { stdout, stderr, seconds: (performance.now() - started) / 1000 };
}

async function score(file, log, input) {
  const { stdout, stderr, seconds } = await node(["--import", PRINT_PEAK, MAIN, "score", "--json", file], input);
  const { answers } = JSON.parse(stdout);
  if (answers !== log.answers) throw new Error(`Scored ${answers} of ${log.answers} answers.`);
  return { seconds, megabytes: (Number(/peak (\d+)/.exec(stderr)[1]) * 1024) / 1e6 };
}

const folder = mkdtempSync(join(tmpdir(), "marksheet-bench-"));
try {
  const file = join(folder, "log.jsonl");
  const log = chatLog(MEGABYTES * 1e6);
  await pipeline(log.chunks, createWriteStream(file));
  const rounds = [];
  for (let round = 0; round < (quick ? 1 : 3); round++) {
    rounds.push({ baseline: (await node(["-e", BASELINE, file])).seconds, ...(await score(file, log)) });
  }
  const [seconds, baseline] = ["seconds", "baseline"].map((key) => median(rounds.map((round) => round[key])));
  report(`score ${MEGABYTES} MB / readline and JSON.parse`, seconds / baseline, {
    unit: "×",
    atMost: 2,
    note: `${seconds.toFixed(2)} s against ${baseline.toFixed(2)} s, ${log.answers} answers`,
  });
  const peak = Math.max(...rounds.map((round) => round.megabytes));
  report(`score ${MEGABYTES} MB, peak memory`, peak, { unit: "MB", atMost: 300 });
} finally {
  rmSync(folder, { recursive: true, force: true });
}

const tenfold = chatLog(MEGABYTES * 1e7);
const piped = await score("-", tenfold, tenfold.chunks);
report(`score ${MEGABYTES * 10} MB through a pipe, peak memory`, piped.megabytes, { unit: "MB", atMost: 300 });

const starts = [];
for (let round = 0; round < (quick ? 3 : 15); round++) {
  starts.push((await node([MAIN, "--version"])).seconds / (await node(["-e", "0"])).seconds);
}
report("--version / node -e 0", median(starts), { unit: "×", atMost: 3 });
