import { describe, expect, onTestFinished, test } from "vitest";
import {
  answerBatches,
  conversationBatches,
  conversationBytes,
  snapshotBytes,
} from "../../src/store/batches/conversations.ts";
import { readingStore } from "../../src/store/operations/sessions.ts";
import { chat, user } from "../support/records.ts";
import { STORES, startServer } from "../support/server.ts";

describe.for(STORES)("batches on $store", ({ store, skip }) => {
  test.skipIf(skip)("are cut by the bytes of turns and of unanswered messages", async () => {
    const server = await startServer({ store });
    onTestFinished(() => server.stop());
    const large = "é".repeat(60_000);
    await server.post("/conversations", [
      chat("a", [["Hello", "Hi"]]),
      chat("b", [["Hello", "Hi"]]),
      chat("c", [["Hello", large]]),
      { id: "d", messages: [user(large)] },
      chat("e", [["Hello", "Hi"]]),
    ]);
    await readingStore(server.location, async (reader) => {
      const conversations = await reader.db.selectFrom("conversations").select(["key", "id"]).orderBy("id").execute();
      const answers = reader.db.selectFrom("answers").select(["key", "conversationId as id"]).orderBy("id");
      const ids = (batches) => batches.map((batch) => batch.map(({ id }) => id).join(""));
      expect(ids(await conversationBatches(reader, conversations))).toEqual(["abcde"]);
      expect(ids(await conversationBatches(reader, conversations, 100_000))).toEqual(["ab", "c", "d", "e"]);
      expect(ids(await answerBatches(reader, await answers.execute(), 100_000))).toEqual(["ab", "c", "e"]);
      const thousands = (bytes) => Math.round(bytes / 10_000) * 10;
      expect(thousands(await conversationBytes(reader, conversations[2].key))).toBe(120);
      expect(thousands(await snapshotBytes(reader, (await answers.execute())[2].key))).toBe(120);
      expect([await conversationBytes(reader, -1), await snapshotBytes(reader, -1)]).toEqual([0, 0]);
      expect(await conversationBatches(reader, [])).toEqual([]);
    });
  });
});
