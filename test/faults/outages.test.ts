import { setTimeout as sleep } from "node:timers/promises";
import { describe, test } from "vitest";
import { scratchFolder } from "../support/cli.ts";
import { initdb } from "../support/needs.ts";
import { startPostgres } from "../support/postgres.ts";
import { STORES, startServer } from "../support/server.ts";
import { audit } from "./audit.ts";
import { diceFor, report, sized } from "./form.ts";
import { judgeEverything, Traffic } from "./traffic.ts";

const RESTARTS = sized({ short: 2, full: 8 });
const OUTAGE_SECONDS = sized({ short: 2, full: 150 });
const PROVIDER_FAULTS = [
  { status: 503 },
  { drop: true },
  { status: 500 },
  { status: 502, body: "<h1>Bad gateway</h1>" },
];

describe.concurrent("outages", () => {
  test.skipIf(!initdb)("a PostgreSQL crash gives 503, then recovery", async ({ expect, onTestFinished }) => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.remove());
    const server = await startServer({ location: { data: scratchFolder(), databaseUrl: postgres.url } });
    onTestFinished(() => server.stop("SIGKILL"));
    const { evaluator } = await judgeEverything(server);
    const traffic = new Traffic(diceFor("restart"), [server]);
    const { api, otlp } = traffic.refused;

    for (let round = 0; round < RESTARTS; round++) {
      await traffic.steps(40);
      const [apiGoal, otlpGoal] = [(api[503] ?? 0) + 60, (otlp[503] ?? 0) + 5];
      await Promise.all([postgres.stop(), traffic.until(() => api[503] >= apiGoal && otlp[503] >= otlpGoal)]);
      expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
      expect((await fetch(`${server.url}/readyz`)).status).toBe(503);
      await Promise.all([postgres.start(), traffic.steps(40)]);
    }

    const secondsToSettle = await audit(server, traffic, evaluator);
    expect(traffic.refused.cutOff).toBe(0);
    const refused = { api, otlp };
    report("PostgreSQL crash", { restarts: RESTARTS, acknowledged: traffic.total, refused, secondsToSettle });
  });

  for (const { store, skip } of STORES) {
    const title = `a provider that is down for ${OUTAGE_SECONDS} s loses no job, on ${store}`;
    test.skipIf(skip)(title, async ({ expect, onTestFinished }) => {
      const server = await startServer({ store });
      onTestFinished(() => server.stop("SIGKILL"));
      const { model, evaluator } = await judgeEverything(server);
      const traffic = new Traffic(diceFor(`outage on ${store}`), [server]);
      await traffic.steps(20);

      const working = model.script;
      let failedCalls = 0;
      model.script = () => PROVIDER_FAULTS[failedCalls++ % PROVIDER_FAULTS.length];
      for (let part = 0; part < 5; part++) await Promise.all([traffic.steps(20), sleep(OUTAGE_SECONDS * 200)]);
      const { pending, failed } = await server.get("/work");
      expect([pending > 0, failedCalls > 0, failed]).toEqual([true, true, 0]);
      model.script = working;

      const secondsToSettle = await audit(server, traffic, evaluator);
      report(`provider down on ${store}`, { seconds: OUTAGE_SECONDS, pending, failedCalls, secondsToSettle });
    });
  }
});
