import { execFileSync, spawnSync } from "node:child_process";
import { rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/cli.ts";
import { startServer } from "../support/server.ts";
import { audit } from "./audit.ts";
import { diceFor, report, sized } from "./form.ts";
import { judgeEverything, Traffic } from "./traffic.ts";

const ROUNDS = sized({ short: 1, full: 4 });
const works = (program, ...args) => spawnSync(program, args).status === 0;

/** `fill(server, spare)` leaves the store about `spare` bytes to grow by, and `free` gives it room again. */
async function survives(title, data, { fill, free }) {
  const server = await startServer({ location: { data } });
  onTestFinished(() => server.stop("SIGKILL"));
  const { evaluator } = await judgeEverything(server);
  const dice = diceFor(title);
  const traffic = new Traffic(dice, [server]);
  const { api, otlp } = traffic.refused;

  for (let round = 1; round <= ROUNDS; round++) {
    await traffic.steps(40);
    const [apiGoal, otlpGoal] = [(api[503] ?? 0) + 60, (otlp[503] ?? 0) + 5];
    fill(server, dice.below(200_000));
    await traffic.until(() => api[503] >= apiGoal && otlp[503] >= otlpGoal);
    expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
    expect((await server.get("/overview")).answers).toBeGreaterThan(0);
    free(server);
  }
  await traffic.steps(40);

  await audit(server, traffic, evaluator);
  expect(traffic.refused.cutOff).toBe(0);
  report(title, { rounds: ROUNDS, acknowledged: traffic.total, refused: { api, otlp } });
}

test("a full disk gives 503, and the server recovers unaided", async ({ skip }) => {
  const disk = scratchFolder();
  skip(!works("mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", disk), "mounting a tmpfs is not allowed here");
  onTestFinished(() => void execFileSync("umount", ["--lazy", disk]));
  const filler = join(disk, "filler");
  await survives("full disk", join(disk, "data"), {
    fill(_server, spare) {
      const { bavail, bsize } = statfsSync(disk);
      try {
        writeFileSync(filler, Buffer.alloc(bavail * bsize - spare));
      } catch (error) {
        // The server took the rest meanwhile.
        if (error.code !== "ENOSPC") throw error;
      }
    },
    free: () => rmSync(filler),
  });
});

test("so does a limit on the size of files", async ({ skip }) => {
  skip(!works("prlimit", "--version"), "there is no prlimit");
  const limit = ({ pid }, bytes) => execFileSync("prlimit", ["--pid", String(pid), `--fsize=${bytes}:`]);
  await survives("file-size limit", scratchFolder(), { fill: limit, free: (server) => limit(server, "unlimited") });
});
