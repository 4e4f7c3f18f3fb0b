import { subscribe } from "node:diagnostics_channel";
import { setImmediate as nextTurn } from "node:timers/promises";
import { UserError } from "../core/errors.ts";
import { type App, perApp } from "./context.ts";

/** In full writes of about 50 ms. A longer queue stores nothing sooner, and only outlasts its senders' time-outs. */
const MOST_WAITING_WRITES = 40;
const MOST_ACCEPTING_MS = 50;

const backlogsOf = perApp(() => new Map<number, number>());

export const busy = (): UserError => new UserError("rate_limited", "The server is busy. Try again shortly.");

export function changeBacklog(app: App, projectKey: number, writes: number): void {
  const backlogs = backlogsOf(app);
  backlogs.set(projectKey, (backlogs.get(projectKey) ?? 0) + writes);
}

/** Call it before reading a body: a refusal then costs next to nothing, and a request that was let in ends. */
export function refuseWhileBehind(app: App, projectKey: number): void {
  if ((backlogsOf(app).get(projectKey) ?? 0) > MOST_WAITING_WRITES) throw busy();
}

let accepted = 0;
subscribe("net.server.socket", () => {
  accepted += 1;
});

/**
 * Node accepts one connection in each turn of its event loop. With a write in every turn that is 20 a second, and a
 * health check would wait behind every sender. So the loop turns freely between writes for as long as any come.
 */
export async function letConnectionsIn(): Promise<void> {
  const deadline = performance.now() + MOST_ACCEPTING_MS;
  let before: number;
  do {
    before = accepted;
    await nextTurn();
  } while (accepted > before && performance.now() < deadline);
}
