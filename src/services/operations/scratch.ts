import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";

/** Runs `work` with a private folder inside `parent`, which goes afterwards, also where the process is told to exit. */
export async function withScratchFolder<T>(parent: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(parent, ".marksheet-partial-"));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once("exit", remove);
  try {
    return await work(folder);
  } finally {
    process.off("exit", remove);
    remove();
  }
}
