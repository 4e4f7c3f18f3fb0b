import type { Conversation } from "../../core/conversation/types.ts";
import { UserError } from "../../core/errors.ts";
import { writeRecord } from "../../formats/chat/write.ts";
import type { Rejection } from "../../formats/read.ts";
import type { FileRejection } from "../../services/read-files.ts";
import type { Client } from "../client.ts";

interface Origin {
  file: string;
  line: number;
}

interface Entry extends Origin {
  id: string;
  text: string;
}

interface Receipt {
  conversations: number;
  answers: number;
  rejected: Rejection[];
}

const BATCH_CHARACTERS = 2 * 1024 * 1024;

/** Sends conversations in batches, one at a time, so that copies of a conversation arrive in order. */
export class Uploader {
  conversations = 0;
  answers = 0;
  private entries: Entry[] = [];
  private size = 0;

  constructor(
    private readonly client: Client,
    private readonly judge: boolean,
    private readonly reject: (rejection: FileRejection) => void,
  ) {}

  async add(conversation: Conversation, origin: Origin): Promise<void> {
    const text = writeRecord(conversation);
    if (this.size + text.length > BATCH_CHARACTERS) await this.flush();
    this.entries.push({ ...origin, id: conversation.id, text });
    this.size += text.length;
  }

  async flush(): Promise<void> {
    const { entries } = this;
    this.entries = [];
    this.size = 0;
    if (entries.length > 0) await this.send(entries);
  }

  private async send(entries: Entry[]): Promise<void> {
    let receipt: Receipt;
    try {
      receipt = await this.client.call<Receipt>("POST", "/conversations", {
        query: { import: true, judge: this.judge || undefined },
        body: entries.map((entry) => entry.text).join("\n"),
        contentType: "application/x-ndjson",
      });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (error.code === "too_large" && entries.length > 1) {
        // A proxy in front of the server may take less than the server does.
        await this.send(entries.slice(0, entries.length >> 1));
        return this.send(entries.slice(entries.length >> 1));
      }
      const rejected = error.code === "too_large" ? [{ line: 1, reason: error.message }] : error.details.rejected;
      if (!Array.isArray(rejected)) throw error;
      receipt = { conversations: 0, answers: 0, rejected };
    }
    if (!Array.isArray(receipt?.rejected)) {
      throw new UserError("unavailable", `${this.client.url} did not say what it stored. Is it Marksheet?`);
    }
    this.conversations += receipt.conversations;
    this.answers += receipt.answers;
    for (const rejection of receipt.rejected) {
      const { file, line, id } = (entries[rejection.line - 1] ??
        entries.find((entry) => entry.id === rejection.id) ??
        entries[0]) as Entry;
      this.reject({ file, line, id, reason: rejection.reason });
    }
  }
}
