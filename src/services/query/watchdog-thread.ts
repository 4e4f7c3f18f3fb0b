// SQLite cannot be interrupted from JavaScript, so a second thread ends the process that holds it. That also works
// when the server has died and left the process behind.
import { writeSync } from "node:fs";
import { workerData } from "node:worker_threads";
import { DEADLINE, MEMORY_CEILING, type Overrun } from "./protocol.ts";

const limits = workerData as Float64Array;

function end(overrun: Overrun): void {
  try {
    writeSync(1, overrun);
  } finally {
    process.kill(process.pid, "SIGKILL");
  }
}

setInterval(() => {
  if (Date.now() > (limits[DEADLINE] ?? 0)) end("time");
  if (process.memoryUsage.rss() > (limits[MEMORY_CEILING] ?? 0)) end("memory");
}, 10);
