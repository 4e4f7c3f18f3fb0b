import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Starts the built command, with none of the caller's own MARKSHEET_ variables. */
export function spawnCli(args, { env = {}, cwd } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("MARKSHEET_"));
  return spawn(process.execPath, [join(ROOT, "dist/bin/marksheet.js"), ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
  });
}

/** Runs the built command to its end: `{code, stdout, stderr}`. */
export async function cli(args, { input = "", ...options } = {}) {
  const child = spawnCli(args, options);
  // The command may end without reading its input.
  child.stdin.on("error", () => {}).end(input);
  const text = async (stream) => (await stream.setEncoding("utf8").toArray()).join("");
  const [stdout, stderr, code] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    new Promise((resolve) => child.on("close", resolve)),
  ]);
  return { code, stdout, stderr };
}

/** An empty folder that goes when the test run ends. */
export function scratchFolder() {
  return mkdtempSync(join(process.env.MARKSHEET_TEST_SCRATCH ?? tmpdir(), "marksheet-"));
}

export function removeFolder(folder) {
  rmSync(folder, { recursive: true, force: true });
}
