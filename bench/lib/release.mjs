import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const COMMIT = "3c0b6e2";
const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const FOLDER = join(ROOT, "bench/.cache/release");

/** A module of the benchmarks of 0.1.0, which runs that release. It is built from git on first use. */
export function fromRelease(module) {
  if (!existsSync(join(FOLDER, "dist"))) {
    mkdirSync(FOLDER, { recursive: true });
    const archive = execFileSync("git", ["archive", COMMIT], { cwd: ROOT, maxBuffer: 2 ** 28 });
    execFileSync("tar", ["-x"], { cwd: FOLDER, input: archive });
    execFileSync("npm", ["ci", "--no-audit", "--no-fund"], { cwd: FOLDER, stdio: "ignore" });
  }
  return import(pathToFileURL(join(FOLDER, "bench/lib", module)).href);
}
