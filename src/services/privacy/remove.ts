import { createHmac } from "node:crypto";
import { answersToRemove, deleteConversations } from "../../store/erasure.ts";
import type { Project } from "../../store/projects.ts";
import type { ConversationRow } from "../../store/schema/conversations.ts";
import type { Tx } from "../../store/store.ts";
import type { App } from "../context.ts";
import { emit } from "../hooks.ts";

/** In turns: well under 50 ms of work, so that live ingest gets in between. */
const SLICE_SIZE = 400;
/** A slice never takes more. */
export const SLICE_CONVERSATIONS = 200;

/** As many of the first conversations as one write should take. */
export function firstSlice<Row extends { turnCount: number }>(rows: readonly Row[]): Row[] {
  let size = 0;
  return rows.filter(({ turnCount }, index) => {
    size += 1 + turnCount;
    return index === 0 || size <= SLICE_SIZE;
  });
}

export function idHasher(app: App, project: Project): (conversationId: string) => string {
  const key = app.secrets.derive(`expired conversations of ${project.id}`);
  return (id) => createHmac("sha256", key).update(id).digest("base64url").slice(0, 22);
}

/** Removes conversations with every copy of their text, and gives their turns. The rollups stay as they are. */
export async function removeConversations(
  app: App,
  tx: Tx,
  project: Project,
  conversations: ConversationRow[],
  cause: "erased" | "retention",
): ReturnType<typeof answersToRemove> {
  if (conversations.length === 0) return [];
  const keys = conversations.map(({ key }) => key);
  const answers = await answersToRemove(tx, keys);
  const answerKeys = answers.map(({ key }) => key);
  await emit(app, tx, project, "textErased", { conversations, answerKeys, cause });
  await deleteConversations(tx, keys, answerKeys);
  return answers;
}
