import type { Command } from "commander";
import { describeContents, runOnStore, type StoreFlags, showRows, withStoreOptions } from "../operations/command.ts";

export function register(program: Command): void {
  withStoreOptions(program.command("backup"))
    .description("write the whole store and its secret key to one file, also while the server runs")
    .argument("<file>", "the file to write")
    .option("--force", "replace the file if it exists")
    .action(async (file: string, flags: StoreFlags & { force?: boolean }) => {
      const { backUp } = await import("../../services/operations/backup.ts");
      await runOnStore(
        flags,
        (config, progress) => backUp(config, file, flags.force ?? false, showRows(progress)),
        (result) => [
          `Backed up ${describeContents(result)} to ${file} (${(result.bytes / 1e6).toFixed(1)} MB).`,
          "The file holds all conversations and the secret key, unencrypted. Keep it private.",
        ],
      );
    });
}
