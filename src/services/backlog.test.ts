import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "../store/open.ts";
import { insertProject } from "../store/projects.ts";
import { letConnectionsIn, refuseWhileBehind } from "./backlog.ts";
import { Batcher } from "./batcher.ts";

test("a project is refused while it is far behind, and no other", async () => {
  const data = mkdtempSync(join(tmpdir(), "marksheet-"));
  const app = { store: await openStore({ data }) };
  onTestFinished(() => app.store.close().then(() => rmSync(data, { recursive: true })));
  const { key } = await app.store.write(0, (tx) =>
    insertProject(tx, { id: "a", name: "A", demo: false, createdAt: 0 }),
  );
  const batcher = new Batcher(app, { apply: async (...given) => given.at(-1), sizeOf: () => 5, maxSize: 10 });
  const add = (count) => Array.from({ length: count }, () => batcher.add(key, "item"));
  const waiting = add(80);
  refuseWhileBehind(app, key);
  waiting.push(...add(1));
  expect(() => refuseWhileBehind(app, key)).toThrow(expect.objectContaining({ code: "rate_limited" }));
  refuseWhileBehind(app, key + 1);
  await Promise.all(waiting);
  refuseWhileBehind(app, key);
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
