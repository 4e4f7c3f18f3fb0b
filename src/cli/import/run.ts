import { UserError } from "../../core/errors.ts";
import type { TableOptions } from "../../formats/tables/options.ts";
import { readFiles } from "../../services/read-files.ts";
import { Client } from "../client.ts";
import { EXIT } from "../exit.ts";
import type { ServerOptions } from "../options.ts";
import { counted, print, printJson } from "../output.ts";
import { Progress } from "../progress.ts";
import { Rejections } from "../rejections.ts";
import { Uploader } from "./uploader.ts";

export interface ImportOptions extends ServerOptions, TableOptions {
  agent?: string;
  environment?: string;
  model?: string;
  encoding?: string;
  judge?: boolean;
  json?: boolean;
}

export async function runImport(files: string[], options: ImportOptions): Promise<void> {
  const client = new Client(options);
  const progress = new Progress();
  const rejections = new Rejections(progress);
  const uploader = new Uploader(client, options.judge ?? false, (rejection) => rejections.add(rejection));
  try {
    for await (const batch of readFiles(files, options)) {
      for (const rejection of batch.rejected) rejections.add(rejection);
      for (const [index, conversation] of batch.conversations.entries()) {
        await uploader.add(conversation, { file: batch.file, line: batch.lines[index] as number });
      }
      progress.update(`${counted(uploader.conversations, "conversation")} imported`, batch.share);
    }
    await uploader.flush();
    rejections.finish();
  } catch (error) {
    if (!(error instanceof UserError) || uploader.conversations === 0) throw error;
    const stored = `Stored before this: ${counted(uploader.conversations, "conversation")}.`;
    throw new UserError(error.code, `${error.message}\n${stored} Importing the files again adds only what is missing.`);
  } finally {
    progress.clear();
  }

  const { conversations, answers } = uploader;
  if (options.json)
    await printJson({ conversations, answers, rejected: rejections.listed, rejectedCount: rejections.count });
  else {
    const left = rejections.count === 0 ? "" : ` Left out ${counted(rejections.count, "bad record")}.`;
    await print(
      `Imported ${counted(conversations, "conversation")} with ${counted(answers, "answer")} into ${client.url}.${left}`,
    );
  }
  if (rejections.count > 0) process.exitCode = EXIT.badInput;
}
