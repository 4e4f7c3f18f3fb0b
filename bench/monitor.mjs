// Monitor, Agents and the first page of flagged conversations, over 90 days and 100 agents, under each kind of filter.
// `--answers=10000000` sets another size.
import { DAYS, fillStore } from "./lib/large-store.mjs";
import { addPipelineResults } from "./lib/pipeline-results.mjs";
import { quick, report } from "./lib/report.mjs";
import { newLocation, startServer } from "./lib/server.mjs";

const asked = process.argv.find((argument) => argument.startsWith("--answers="))?.split("=")[1];
const ANSWERS = Number(asked ?? (quick ? 10_000 : 1_000_000));
const ROUNDS = quick ? 3 : 40;

const FILTERS = [
  "",
  "&environment=production",
  "&channel=web",
  "&agent=agent-7",
  "&metadata.intent=refund",
  "&environment=staging&channel=email&metadata.intent=setup",
];
const VIEWS = {
  Monitor: `/monitor?days=${DAYS}`,
  "Agents, with the previous period": `/performance?days=${DAYS}&compare=true`,
  "flagged conversations": `/monitor/flagged?days=${DAYS}`,
  "flagged conversations, a rare reason": `/monitor/flagged?days=${DAYS}&reason=bypass`,
};

async function p95(server, path) {
  const times = [];
  await server.api("GET", path);
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    await server.api("GET", path);
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[Math.ceil(0.95 * ROUNDS) - 1];
}

const location = await newLocation();
try {
  await fillStore(location, ANSWERS, addPipelineResults);
  const server = await startServer(location);
  try {
    for (const [name, path] of Object.entries(VIEWS)) {
      const times = [];
      for (const filter of FILTERS) times.push(await p95(server, path + filter));
      const slowest = Math.max(...times);
      report(`${name}, p95`, slowest, {
        unit: "ms",
        atMost: 100,
        note: `${ANSWERS.toLocaleString("en-US")} answers; slowest filter: ${FILTERS[times.indexOf(slowest)].slice(1) || "none"}`,
      });
    }
  } finally {
    await server.stop();
  }
} finally {
  await location.remove();
}
