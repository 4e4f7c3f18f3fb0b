// @module-tag full
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, inject, test } from "vitest";
import { cli, scratchFolder, spawnCli } from "../support/cli.ts";
import { freePort } from "../support/postgres.ts";
import { startServer, storeLocation } from "../support/server.ts";
import { conversation, fileHash, onStore, runSql, variablesOf } from "./support.ts";

const serve = (data, env) => cli(["serve", "--port", "0", "--data", data], { env });
const ONE_LINE = /^error: .*\n$/;

test("a second server on one folder is refused, until the first is killed", async () => {
  const first = await startServer();
  const second = await serve(first.location.data);
  expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining("already running on the folder") });
  await first.post("/conversations", conversation(1));
  await first.stop("SIGKILL");
  const third = await startServer({ location: first.location });
  expect((await fetch(`${third.url}/readyz`)).status).toBe(200);
  expect((await third.get("/conversations/chat-1")).id).toBe("chat-1");
  expect(await third.stop()).toBe(0);
});

test("a stop lets a request that has begun finish", async () => {
  const server = await startServer();
  const body = JSON.stringify(conversation(1));
  const socket = connect(new URL(server.url).port, "127.0.0.1").setEncoding("utf8");
  socket.write(
    `POST /api/v1/conversations HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${server.env.MARKSHEET_KEY}\r\n` +
      `Content-Type: application/json\r\nExpect: 100-continue\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n`,
  );
  await once(socket, "data");
  const stopped = server.stop();
  await expect
    .poll(() =>
      fetch(`${server.url}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    )
    .toBe(false);
  socket.write(body);
  expect((await once(socket, "data"))[0]).toMatch(/^HTTP\/1.1 20/);
  expect(await stopped).toBe(0);
  socket.destroy();
});

test("what cannot start says why in one line, with no password", async () => {
  const damaged = scratchFolder();
  writeFileSync(join(damaged, "marksheet.db"), "not a database, ".repeat(100));
  const down = `postgres://app:hunter2@127.0.0.1:${await freePort()}/quality`;
  const runs = [
    [serve(damaged), 2, "the file is damaged"],
    [serve(join(damaged, "marksheet.db", "below")), 2, "Name a folder that this user may read and write"],
    [serve(scratchFolder(), { MARKSHEET_DATABASE_URL: down }), 3, "/quality: connect ECONNREFUSED"],
    [serve(scratchFolder(), { MARKSHEET_DATABASE_URL: "postgres://app:1/hunter2@127.0.0.1/x" }), 2, "%2F"],
    [cli(["worker"]), 2, "A worker needs PostgreSQL"],
  ];
  for (const [run, code, words] of runs) {
    const result = await run;
    expect(result).toEqual({ code, stdout: "", stderr: expect.stringMatching(ONE_LINE) });
    expect(result.stderr).toContain(words);
    expect(result.stderr).not.toContain("hunter2");
  }
});

test("a store of a newer version is refused, and its bytes stay the same", async () => {
  const server = await startServer();
  const { location } = server;
  await runSql(location, "insert into migrations values ('9999-later')");
  // This leaves the change in the log, which a careless reader would fold into the file.
  await server.stop("SIGKILL");
  const hashes = () => ["marksheet.db", "marksheet.db-wal", "secret.key"].map((name) => fileHash(location.data, name));
  const before = hashes();
  const runs = [
    serve(location.data),
    onStore(location, ["doctor", "--repair"]),
    onStore(location, ["backup", join(scratchFolder(), "b")]),
  ];
  for (const run of await Promise.all(runs)) {
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining("newer version") });
  }
  expect(hashes()).toEqual(before);
});

describe.skipIf(!inject("postgresUrl"))("on PostgreSQL", () => {
  test("servers and a worker that start at once all come up, and another key is refused", async () => {
    const location = await storeLocation("postgres");
    const worker = spawnCli(["worker"], { env: variablesOf(location), cwd: location.data });
    const [line, ...servers] = await Promise.all([
      once(worker.stdout, "data"),
      startServer({ location }),
      startServer({ location }),
    ]);
    expect(String(line)).toContain("worker is running");
    await servers[0].post("/conversations", conversation(1));
    expect((await servers[1].get("/conversations/chat-1")).id).toBe("chat-1");

    const other = { MARKSHEET_SECRET_KEY: "x".repeat(32) };
    const stranger = scratchFolder();
    for (const key of [other, { MARKSHEET_SECRET_KEY: "" }]) {
      const refused = await serve(stranger, { ...variablesOf(location), ...key });
      expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("Set MARKSHEET_SECRET_KEY to") });
    }
    expect(existsSync(join(stranger, "secret.key"))).toBe(false);
    expect(await Promise.all(servers.map((server) => server.stop()))).toEqual([0, 0]);

    worker.kill();
    expect((await once(worker, "exit"))[0]).toBe(0);

    expect((await onStore(location, ["doctor"], other)).code).toBe(1);
    expect((await onStore(location, ["doctor", "--accept-secret-key"], other)).code).toBe(0);
    expect(await (await startServer({ location, env: other })).stop()).toBe(0);
  });

  test("servers that share a folder agree on the key that one of them makes", async () => {
    const location = await storeLocation("postgres");
    const servers = await Promise.all([1, 2].map(() => startServer({ location, env: { MARKSHEET_SECRET_KEY: "" } })));
    expect(readFileSync(join(location.data, "secret.key"), "utf8")).toHaveLength(43);
    await Promise.all(servers.map((server) => server.stop()));
  });

  test("/readyz follows the database, and /healthz does not", async () => {
    const location = await storeLocation("postgres");
    const url = new URL(location.databaseUrl);
    const { hostname, port } = url;
    const sockets = new Set();
    let open = true;
    const relay = createServer((near) => {
      if (!open) return near.destroy();
      const far = connect(port, hostname);
      for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
      near.pipe(far).pipe(near);
    }).listen(0, "127.0.0.1");
    await once(relay, "listening");
    url.host = `127.0.0.1:${relay.address().port}`;
    const server = await startServer({ location: { ...location, databaseUrl: url.href } });
    const status = (path) => fetch(server.url + path).then((response) => response.status, server.output);
    expect(await status("/readyz")).toBe(200);
    open = false;
    for (const socket of sockets) socket.destroy();
    expect([await status("/readyz"), await status("/healthz")]).toEqual([503, 200]);
    open = true;
    await expect.poll(() => status("/readyz")).toBe(200);
    await server.stop();
    relay.close();
  });
});
