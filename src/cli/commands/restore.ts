import type { Command } from "commander";
import { describeContents, runOnStore, type StoreFlags, showRows, withStoreOptions } from "../operations/command.ts";

export function register(program: Command): void {
  withStoreOptions(program.command("restore"))
    .description("bring back a backup, into the data folder or the database in MARKSHEET_DATABASE_URL")
    .argument("<file>", "a file that marksheet backup wrote")
    .option("--force", "replace a store that is there")
    .action(async (file: string, flags: StoreFlags & { force?: boolean }) => {
      const { restore } = await import("../../services/operations/restore.ts");
      await runOnStore(
        flags,
        (config, progress) => restore(config, file, flags.force ?? false, showRows(progress)),
        (result) => [
          `Restored ${describeContents(result)}, as they were at ${result.createdAt}.`,
          ...(result.secretKeyFile ? [`The secret key is in ${result.secretKeyFile}.`] : []),
          ...(result.replaced
            ? [`The files that were there are in ${result.replaced}. Delete it once all is well.`]
            : []),
        ],
      );
    });
}
