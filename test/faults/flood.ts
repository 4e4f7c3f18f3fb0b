import { readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { ADMIN_KEY } from "../support/server.ts";

/** Past this many open requests the sender holds back, as a client with a pool would. */
const MOST_OPEN = 900;

/** Gives "later" for the refusal that its senders retry, else the status as text, or what was wrong with the exchange. */
function exchange(url, { path, body, headers }, agent) {
  return new Promise((resolve) => {
    const all = { authorization: `Bearer ${ADMIN_KEY}`, "content-type": "application/json", ...headers };
    const options = { method: body ? "POST" : "GET", headers: all, agent, timeout: 120_000 };
    const sent = request(url + path, options, (response) => {
      const later = response.statusCode === (path.startsWith("/v1/") ? 503 : 429) && response.headers["retry-after"];
      response.resume().once("close", () => resolve(later ? "later" : String(response.statusCode)));
    });
    sent.on("error", (error) => resolve(error.code ?? error.message));
    sent.once("timeout", () => sent.destroy(new Error("no response"))).end(body);
  });
}

/** Sends `requestOf(n)` for n from 0, and notes each one's outcome. */
export class Flood {
  outcomes = [];
  #agent = new Agent({ keepAlive: true });

  constructor(server, requestOf) {
    this.server = server;
    this.requestOf = requestOf;
  }

  async send() {
    const number = this.outcomes.push(undefined) - 1;
    this.outcomes[number] = await exchange(this.server.url, this.requestOf(number), this.#agent);
  }

  /** The requests a second that the server takes from senders that each wait for their response. */
  async sustainableRate(seconds) {
    const [start, before] = [performance.now(), this.outcomes.length];
    const sender = async () => {
      while (performance.now() < start + seconds * 1000) await this.send();
    };
    await Promise.all(Array.from({ length: 8 }, sender));
    return ((this.outcomes.length - before) * 1000) / (performance.now() - start);
  }

  /** Sends at this rate whether or not responses come, until `done()`. Gives the rate that it reached. */
  async offer(rate, done) {
    const start = performance.now();
    const elapsed = () => (performance.now() - start) / 1000;
    const open = new Set();
    let sent = 0;
    while (!done(elapsed())) {
      for (const due = rate * elapsed(); sent < due && open.size < MOST_OPEN; sent++) {
        const sending = this.send().then(() => open.delete(sending));
        open.add(sending);
      }
      await sleep(5);
    }
    const reached = sent / elapsed();
    await Promise.all(open);
    return reached;
  }

  tally() {
    const counts = {};
    for (const outcome of this.outcomes) if (outcome) counts[outcome] = (counts[outcome] ?? 0) + 1;
    return counts;
  }

  close() {
    this.#agent.destroy();
  }
}

/** Asks `/healthz` on a new connection each time, as a load balancer does, while `work` runs. */
export async function watchHealth(server, work) {
  const health = { outcomes: new Set(), slowestMs: 0 };
  let working = true;
  const watch = async () => {
    while (working) {
      const start = performance.now();
      health.outcomes.add(await exchange(server.url, { path: "/healthz" }, false));
      health.slowestMs = Math.max(health.slowestMs, Math.round(performance.now() - start));
      await sleep(100);
    }
  };
  const [result] = await Promise.all([work.finally(() => (working = false)), watch()]);
  return { result, ...health };
}

/** The most that the process has had resident. Linux only. */
export const peakMegabytes = ({ pid }) =>
  Math.round(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024);
