import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import * as otlp from "../support/otlp.ts";
import { chat } from "../support/records.ts";
import { STORES, startServer } from "../support/server.ts";
import { Flood, peakMegabytes, watchHealth } from "./flood.ts";
import { report, sized } from "./form.ts";

const SECONDS = sized({ short: 2, full: 15 });
/** A slow machine needs longer to fall as far behind. */
const MOST_SECONDS = 60;
const MOST_MEGABYTES = 1024;
/** Far above what is usual, so that a busy machine passes, and far below a wait behind the flood. */
const MOST_HEALTH_MS = 10_000;
const BATCH = 100;

const ANSWER = "Your parcel left the depot this morning and should be with you tomorrow. ".repeat(4);
const each = (make) => Array.from({ length: BATCH }, (_, index) => make(index));
const RECORDS = JSON.stringify(each((index) => chat(`NUMBER-${index}`, [["Where is my parcel?", ANSWER]])));
const call = otlp.chat([otlp.user("Where is my parcel?")], otlp.says(ANSWER));
const SPANS = JSON.stringify(otlp.exportOf(each((index) => otlp.span(index + 1, 1, undefined, call))));

/** Each has BATCH new conversations. One in four is OTLP. */
function requestOf(number) {
  if (number % 4 !== 3) return { path: "/api/v1/conversations", body: RECORDS.replaceAll("NUMBER", number) };
  const prefix = number.toString(16).padStart(8, "0");
  return { path: "/v1/traces", body: SPANS.replaceAll('"traceId":"00000000', `"traceId":"${prefix}`) };
}

async function flooded(options, make) {
  const server = await startServer(options);
  const flood = new Flood(server, make);
  onTestFinished(() => {
    flood.close();
    return server.stop("SIGKILL");
  });
  return { server, flood };
}

function expectOnlyRefusals(server, flood, { outcomes, slowestMs }) {
  expect(Object.keys(flood.tally()).sort()).toEqual(["200", "later"]);
  expect([...outcomes]).toEqual(["200"]);
  expect(slowestMs).toBeLessThan(MOST_HEALTH_MS);
  expect(peakMegabytes(server)).toBeLessThan(MOST_MEGABYTES);
}

describe.skipIf(process.platform !== "linux")("overload", () => {
  for (const { store, skip } of STORES) {
    test.skipIf(skip)(`ten times the sustainable load is told to wait and nothing worse, on ${store}`, async () => {
      const { server, flood } = await flooded({ store }, requestOf);
      await flood.sustainableRate(SECONDS / 4);
      const sustainable = await flood.sustainableRate(SECONDS / 3);
      const done = (seconds) => seconds > MOST_SECONDS || (seconds > SECONDS && flood.outcomes.includes("later"));
      const health = await watchHealth(server, flood.offer(10 * sustainable, done));
      report(`overload on ${store}`, {
        sustainablePerSecond: Math.round(sustainable * BATCH),
        timesOffered: Number((health.result / sustainable).toFixed(1)),
        ...flood.tally(),
        slowestHealthMs: health.slowestMs,
        peakMegabytes: peakMegabytes(server),
      });
      expectOnlyRefusals(server, flood, health);

      await flood.send();
      expect(flood.outcomes.at(-1)).toBe("200");
      expect((await server.get("/overview")).conversations).toBe(flood.tally()[200] * BATCH);
    });
  }

  test("so do many small bodies that inflate to 30 MiB, as an encoding or as a file", async () => {
    const padded = (value) => gzipSync(JSON.stringify(value).replace("{", `{${" ".repeat(30 * 2 ** 20)}`));
    const record = padded(chat("padded", [["Where is my parcel?", ANSWER]]));
    const headers = { "content-encoding": "gzip" };
    const requests = [
      { path: "/api/v1/conversations", body: record, headers },
      { path: "/api/v1/conversations", body: record },
      { path: "/v1/traces", body: padded(JSON.parse(SPANS)), headers },
    ];
    const { server, flood } = await flooded({}, (number) => requests[number % requests.length]);
    const count = sized({ short: 90, full: 300 });
    const health = await watchHealth(server, Promise.all(Array.from({ length: count }, () => flood.send())));
    const figures = { ...flood.tally(), slowestHealthMs: health.slowestMs, peakMegabytes: peakMegabytes(server) };
    report("inflating bodies", figures);
    expectOnlyRefusals(server, flood, health);
  });
});
