import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { letConnectionsIn, refuseWhileBehind } from "./backlog.ts";
import { Batcher } from "./batcher.ts";

const { promise: writable, open } = vi.hoisted(() => {
  let open;
  return { promise: new Promise((resolve) => (open = resolve)), open };
});
vi.mock("./context.ts", async (original) => ({
  ...(await original()),
  writeProject: (_app, _projectKey, work) => writable.then(work),
}));

test("a project is refused while it is far behind, and no other", async () => {
  const app = {};
  const batcher = new Batcher(app, { apply: async (...given) => given.at(-1), sizeOf: () => 5, maxSize: 10 });
  const add = (count) => Array.from({ length: count }, () => batcher.add(1, "item"));
  const waiting = add(80);
  refuseWhileBehind(app, 1);
  waiting.push(...add(1));
  expect(() => refuseWhileBehind(app, 1)).toThrow(expect.objectContaining({ code: "rate_limited" }));
  refuseWhileBehind(app, 2);
  open();
  await Promise.all(waiting);
  refuseWhileBehind(app, 1);
});

test("all waiting connections are let in between two writes", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  const sockets = [];
  const server = createServer((socket) => sockets.push(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const clients = Array.from({ length: 30 }, () => connect(server.address().port, "127.0.0.1"));
  onTestFinished(() => {
    vi.useRealTimers();
    for (const socket of [...clients, ...sockets]) socket.destroy();
    server.close();
  });
  await once(server, "connection");
  // Where a write on SQLite ends.
  await new Promise(setImmediate);
  await letConnectionsIn();
  expect(sockets).toHaveLength(30);
});
