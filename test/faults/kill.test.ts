import { setTimeout as sleep } from "node:timers/promises";
import { describe, test } from "vitest";
import { STORES, startServer, storeLocation } from "../support/server.ts";
import { audit } from "./audit.ts";
import { diceFor, report, sized } from "./form.ts";
import { judgeEverything, Traffic } from "./traffic.ts";

const ROUNDS = sized({ short: 3, full: 50 });

describe.concurrent.for(STORES)("on $store", ({ store, skip }) => {
  const processes = store === "postgres" ? 3 : 1;

  test.skipIf(skip)(`${ROUNDS} rounds of kill -9 lose and double nothing`, async ({ expect, onTestFinished }) => {
    const location = await storeLocation(store);
    const servers = await Promise.all(Array.from({ length: processes }, () => startServer({ location })));
    onTestFinished(() => Promise.all(servers.map((server) => server.stop("SIGKILL"))));
    const { model, evaluator } = await judgeEverything(servers[0]);
    const traffic = new Traffic(diceFor(`traffic on ${store}`), servers);
    const moments = diceFor(`kills on ${store}`);

    for (let round = 0; round < ROUNDS; round++) {
      // Counted in steps, so that a slow machine is killed at work too.
      const goal = traffic.total + 10 + moments.below(100);
      const [delayMs, victim] = [moments.below(30), moments.below(processes)];
      let killing: Promise<unknown> | undefined;
      let killed = false;
      const kill = async () => {
        await sleep(delayMs);
        await servers.splice(victim, 1)[0].stop("SIGKILL");
        killed = true;
      };
      await traffic.until(() => {
        if (traffic.total >= goal) killing ??= kill();
        return killed;
      });
      await killing;
      servers.push(await startServer({ location }));
    }

    const secondsToSettle = await audit(servers[0], traffic, evaluator);
    expect(traffic.refused.cutOff).toBeGreaterThan(0);
    for (const count of Object.values(traffic.acknowledged)) expect(count).toBeGreaterThan(0);
    report(`kill -9 on ${store}`, {
      rounds: ROUNDS,
      ...traffic.acknowledged,
      cutOff: traffic.refused.cutOff,
      answers: traffic.answers.size,
      judgeCalls: model.calls.length,
      secondsToSettle,
    });
  });
});
