import { readFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isRecord, tryParseJson } from "../../core/json.ts";
import type { CaseResult } from "../../core/testing/results.ts";
import { STDIN, writeText } from "../suite/files.ts";

const FOLDER = ".marksheet-cache";

function pathOf(file: string): string {
  return join(dirname(file), FOLDER, `${basename(file)}.json`);
}

/** The cases of a suite file that did not pass when they last ran; undefined if it has never run here. */
export async function lastFailed(file: string): Promise<Set<unknown> | undefined> {
  const kept = tryParseJson(await readFile(pathOf(file), "utf8").catch(() => ""));
  return isRecord(kept) && Array.isArray(kept.failed) ? new Set(kept.failed) : undefined;
}

export async function rememberFailed(file: string, results: readonly CaseResult[]): Promise<void> {
  if (file === STDIN || results.length === 0) return;
  const failed = (await lastFailed(file)) ?? new Set();
  for (const { name, passed } of results) {
    if (passed) failed.delete(name);
    else failed.add(name);
  }
  try {
    await writeText(pathOf(file), JSON.stringify({ failed: [...failed] }));
    await writeText(join(dirname(file), FOLDER, ".gitignore"), "*\n");
  } catch {
    // In a read-only checkout --only-failed runs every case, and says so.
  }
}
