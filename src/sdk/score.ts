import { asMarksheetError } from "./report.ts";
import { snapshot } from "./snapshot.ts";
import type { ConversationInput, ConversationScore, ScoreOptions } from "./types.ts";

/** Scores a conversation, or a bare list of messages, by the rules in this process. Rejects one that cannot be read. */
export async function scoreConversation(
  conversation: ConversationInput | readonly object[],
  options: ScoreOptions = {},
): Promise<ConversationScore> {
  try {
    const written = snapshot(conversation ?? null);
    const { scoreRecord } = await import("./score-record.ts");
    return await scoreRecord(JSON.parse(written), options);
  } catch (error) {
    throw asMarksheetError(error);
  }
}
