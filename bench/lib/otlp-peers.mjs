// Arize Phoenix and MLflow on SQLite and loopback, with their telemetry and downloads off.
// MARKSHEET_BENCH_PHOENIX and MARKSHEET_BENCH_MLFLOW name virtual environments that have them. Without those, the
// current releases are installed into bench/.cache.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { DatabaseSync } from "@photostructure/sqlite";
import { quick } from "./report.mjs";
import { inParallel } from "./server.mjs";

const START_SECONDS = 300;
/** A peer that has not finished by then is measured by what it has stored at its next commit. */
const RUN_SECONDS = quick ? 10 : 60;
const STALL_SECONDS = 120;
const SENDERS = 4;
const MOST_WAITING_SPANS = 4096;

// Its gRPC server has no setting for loopback, and is not used here.
const PHOENIX_WITHOUT_GRPC = `
from phoenix.server.grpc_server import GrpcServer
async def off(self): pass
GrpcServer.__aenter__ = off
from phoenix.server.main import main
main()`;

const PEERS = [
  {
    name: "Arize Phoenix",
    distribution: "arize-phoenix",
    // Phoenix 20.26 does not start with the releases of these that an installer picks by itself.
    alsoInstall: ["opentelemetry-instrumentation>=0.60b0", "opentelemetry-sdk<1.46"],
    variable: "MARKSHEET_BENCH_PHOENIX",
    health: "/healthz",
    args: () => ["-c", PHOENIX_WITHOUT_GRPC, "serve"],
    env: ({ port, folder, database }) => ({
      PHOENIX_HOST: "127.0.0.1",
      PHOENIX_PORT: port,
      PHOENIX_WORKING_DIR: folder,
      PHOENIX_SQL_DATABASE_URL: `sqlite:///${database}`,
      PHOENIX_TELEMETRY_ENABLED: "false",
      PHOENIX_ALLOW_EXTERNAL_RESOURCES: "false",
    }),
  },
  {
    name: "MLflow",
    distribution: "mlflow",
    variable: "MARKSHEET_BENCH_MLFLOW",
    health: "/health",
    headers: { "x-mlflow-experiment-id": "0" },
    args: ({ port, database }) =>
      ["-m", "mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", "2"].concat(
        "--backend-store-uri",
        `sqlite:///${database}`,
      ),
    env: () => ({
      MLFLOW_DISABLE_TELEMETRY: "true",
      MLFLOW_MODEL_CATALOG_URI: "",
      // Its job runners would take processor time from its ingest.
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false",
    }),
  },
];

/**
 * Sends each peer the same protobuf bodies, the first as a warm-up, and times the rest until their spans can be read
 * from its database. Gives `{name, version, spansPerSecond}` for each, and throws if one cannot be measured.
 */
export async function measurePeers(requests, spansPerRequest) {
  if (requests.length < 2) throw new Error("The peers need a request to warm up with, and one to time.");
  const results = [];
  for (const peer of PEERS) {
    const python = join(process.env[peer.variable] || install(peer), "bin", "python");
    const askVersion = `from importlib.metadata import version; print(version("${peer.distribution}"))`;
    const version = execFileSync(python, ["-c", askVersion], { encoding: "utf8" }).trim();
    const server = await start(peer, python);
    try {
      results.push({ name: peer.name, version, spansPerSecond: await measure(server, requests, spansPerRequest) });
    } finally {
      await server.stop();
    }
  }
  return results;
}

function install({ distribution, alsoInstall = [] }) {
  const folder = fileURLToPath(new URL(`../.cache/${distribution}`, import.meta.url));
  const done = join(folder, "installed");
  if (existsSync(done)) return folder;
  console.error(`Installing ${distribution} into ${folder}`);
  execFileSync("python3", ["-m", "venv", folder]);
  execFileSync(join(folder, "bin", "pip"), ["install", "--quiet", distribution, ...alsoInstall], {
    stdio: ["ignore", 2, 2],
  });
  writeFileSync(done, "");
  return folder;
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return String(port);
}

async function start(peer, python) {
  const folder = mkdtempSync(join(tmpdir(), "marksheet-peer-"));
  const place = { folder, port: await freePort(), database: join(folder, "peer.db") };
  const url = `http://127.0.0.1:${place.port}`;
  // In a process group of its own, so that its workers end with it.
  const child = spawn(python, peer.args(place), {
    cwd: folder,
    detached: true,
    env: { PATH: `${join(python, "..")}:${process.env.PATH}`, HOME: folder, DO_NOT_TRACK: "true", ...peer.env(place) },
  });
  let output = "";
  const keepTail = (text) => {
    output = (output + text).slice(-2000);
  };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", keepTail);
  const closed = once(child, "close");
  const kill = () => {
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  };
  const interrupt = () => process.exit(130);
  process.on("exit", kill).on("SIGINT", interrupt).on("SIGTERM", interrupt);
  const stop = async () => {
    process.off("exit", kill).off("SIGINT", interrupt).off("SIGTERM", interrupt);
    kill();
    await closed;
    rmSync(folder, { recursive: true, force: true });
  };
  const failure = (what) => new Error(`${peer.name} ${what}. Its last output:\n${output}`);

  const deadline = AbortSignal.timeout(START_SECONDS * 1000);
  while (!(await fetch(url + peer.health, { signal: deadline }).catch(() => undefined))?.ok) {
    if (deadline.aborted || child.exitCode !== null) throw await stop().then(() => failure("did not start"));
    await sleep(250);
  }
  return { url, headers: peer.headers, database: place.database, failure, stop };
}

async function measure(server, [warmUp, ...requests], spansPerRequest) {
  await timeStoring(server, [warmUp], spansPerRequest, Number.POSITIVE_INFINITY);
  return timeStoring(server, requests, spansPerRequest, RUN_SECONDS);
}

/** Spans a second. Peers commit in large steps, so the clock stops at a commit and never between two. */
async function timeStoring(server, requests, spansPerRequest, seconds) {
  let before;
  while (before === undefined) before = storedSpans(server.database);
  const started = performance.now();
  const ended = new AbortController();
  let [stored, storedAt] = [0, 0];

  const sendOne = async (index) => {
    // A flood would make a peer spend its time on queueing and refusing.
    while (index * spansPerRequest - stored > MOST_WAITING_SPANS && !ended.signal.aborted) await sleep(50);
    await send(server, requests[index], ended.signal);
  };
  const watch = async () => {
    while (stored < requests.length * spansPerRequest && storedAt < seconds && !ended.signal.aborted) {
      await sleep(100);
      const count = (storedSpans(server.database) ?? before) - before;
      const elapsed = (performance.now() - started) / 1000;
      if (count > stored) [stored, storedAt] = [count, elapsed];
      if (elapsed - storedAt > STALL_SECONDS) throw server.failure(`stopped after storing ${stored} spans`);
    }
  };
  const end = () => ended.abort();
  const sending = inParallel(requests.length, SENDERS, sendOne);
  await Promise.all([watch().finally(end), sending]).finally(end);
  return stored / storedAt;
}

/** Tries again while the peer is busy, so that it is not measured by what it refused. */
async function send({ url, headers, failure }, body, signal) {
  const request = { method: "POST", headers: { "content-type": "application/x-protobuf", ...headers }, body, signal };
  while (!signal.aborted) {
    try {
      const response = await fetch(`${url}/v1/traces`, request);
      const text = await response.text();
      if (response.ok) return;
      const busy = response.status === 429 || response.status >= 500 || /locked/.test(text);
      if (!busy) throw failure(`answered ${response.status} ${text.slice(0, 300)}`);
      await sleep(100);
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }
}

/** Read from the file, which costs the peer less than its own API would. Undefined while the file is locked. */
function storedSpans(file) {
  const database = new DatabaseSync(file, { readOnly: true });
  try {
    return database.prepare("select count(*) as spans from spans").get().spans;
  } catch (error) {
    if (!/locked|busy/i.test(error.message)) throw error;
    return undefined;
  } finally {
    database.close();
  }
}
