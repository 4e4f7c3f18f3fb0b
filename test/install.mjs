// Installs the project elsewhere, from a tarball and (as committed) from a git URL, and uses each as a new user would.
// It needs the npm registry, so it is no part of `npm test`.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const KEY = "install-check-key-0123456789";
const scratch = mkdtempSync(join(tmpdir(), "marksheet-install-"));
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("MARKSHEET_")));

const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd, env })).stdout;

/** Its queries need the parsers that load only on demand. */
const call = (name, given) => [
  { role: "assistant", tool_calls: [{ id: name, function: { name, arguments: JSON.stringify(given) } }] },
  { role: "tool", tool_call_id: name, content: "1" },
];
const RECORD = JSON.stringify({
  messages: [
    { role: "user", content: "Is all well?" },
    ...call("run_sql", { sql: "select 1" }),
    ...call("query_prometheus", { promql: "rate(up[5m" }),
    { role: "assistant", content: "Yes." },
  ],
});

async function checkScore(folder, command) {
  writeFileSync(join(folder, "chats.jsonl"), RECORD);
  for (const dialect of ["postgresql", "mysql"]) {
    const summary = JSON.parse(await run(folder, command, "score", "chats.jsonl", "--json", "--sql-dialect", dialect));
    assert.deepEqual(summary.rules.queryValidity, { mean: 50, count: 1 });
  }
}

async function checkServe(folder, command) {
  const server = spawn(command, ["serve", "--port", "0"], {
    cwd: folder,
    env: { ...env, MARKSHEET_ADMIN_KEY: KEY },
    stdio: ["ignore", "pipe", "inherit"],
    timeout: 60_000,
  });
  const exited = once(server, "exit");
  try {
    let url;
    for await (const line of createInterface(server.stdout)) {
      url = /listening on (\S+)/.exec(line)?.[1];
      if (url) break;
    }
    assert.ok(url, "The server did not start.");
    const call = async (path, body) => {
      const headers = { authorization: `Bearer ${KEY}`, "content-type": "application/json" };
      const response = await fetch(url + path, { method: body ? "POST" : "GET", headers, body });
      assert.ok(response.ok, `${path} gave ${response.status}`);
      return response.text();
    };
    const assets = (await call("/")).match(/\/assets\/[^"]+/g);
    assert.ok(
      assets?.some((path) => path.endsWith(".js")),
      "The page has no script.",
    );
    for (const path of assets) await call(path);
    assert.equal(JSON.parse(await call("/api/v1/conversations", RECORD)).answers, 1);
    assert.equal(JSON.parse(await call("/api/v1/work")).failed, 0);
  } finally {
    server.kill();
  }
  assert.equal((await exited)[0], 0);
}

async function checkInstall(name, source) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), "{}");
  await run(folder, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", source);
  const installed = (path) => existsSync(join(folder, "node_modules", path));
  assert.ok(!installed("@photostructure/sqlite/build"), "SQLite was compiled.");
  assert.ok(!installed("vite") && !installed("react"), "Development tools were installed.");
  const command = join(folder, "node_modules/.bin/marksheet");
  await checkScore(folder, command);
  await checkServe(folder, command);
  console.log(`Installed from ${name}: score and serve work.`);
}

async function packedFile() {
  const output = await run(ROOT, "npm", "pack", "--silent", "--pack-destination", scratch);
  return join(scratch, output.trim().split("\n").at(-1));
}

const results = await Promise.allSettled([
  packedFile().then((file) => checkInstall("tarball", file)),
  checkInstall("git", `git+${pathToFileURL(ROOT).href.replace(/\/$/, "")}`),
]);
rmSync(scratch, { recursive: true, force: true });
for (const { status, reason } of results) {
  if (status === "fulfilled") continue;
  console.error(reason);
  process.exitCode = 1;
}
