import { RollupDelta } from "../../core/insights/rollup-delta.ts";
import { answersOf } from "../../store/answers.ts";
import { conversationByKey } from "../../store/conversations.ts";
import { removeResults } from "../../store/pipelines/results.ts";
import type { Project } from "../../store/projects.ts";
import { applyDelta } from "../../store/rollups.ts";
import type { ConversationRow } from "../../store/schema/conversations.ts";
import { isAnyOf } from "../../store/sql.ts";
import type { Tx } from "../../store/store.ts";
import { changeScores } from "../change-scores.ts";
import type { App } from "../context.ts";
import { type Events, emit } from "../hooks.ts";
import { loadAll } from "./load.ts";

/** Deletes score rows with their text and all that refers to them. The rollups are the caller's to keep. */
export async function deleteAnswers(app: App, tx: Tx, project: Project, answerKeys: number[]): Promise<void> {
  await emit(app, tx, project, "answersDeleted", { answerKeys });
  for (const table of ["answers", "turns", "ratings", "evaluations"] as const) {
    await tx.db
      .deleteFrom(table)
      .where(isAnyOf(tx.dialect, table === "answers" ? "key" : "answerKey", answerKeys))
      .execute();
  }
}

/** Takes back the turns with these message ids, and the conversation with its last turn. Other answers keep their numbers. */
export async function retractTurns(
  app: App,
  tx: Tx,
  project: Project,
  conversationKey: number,
  messageIds: readonly string[],
  cause: Events["textErased"]["cause"],
): Promise<void> {
  const conversation = await conversationByKey(tx, conversationKey);
  if (!conversation) return;
  const stored = await loadAll(tx, conversation);
  const ids = new Set(messageIds);
  const answers = stored.turns.flatMap(({ answer, fingerprint }) =>
    fingerprint.ids.some((id) => ids.has(id)) ? answer : [],
  );
  if (answers.length === 0) return;
  const keys = new Set(answers.map((answer) => answer.key));
  const last = stored.answers.findLast((answer) => !keys.has(answer.key));
  await emit(app, tx, project, "textErased", {
    conversations: last ? [] : [conversation],
    answerKeys: [...keys],
    cause,
  });
  await changeScores(tx, answers, () => deleteAnswers(app, tx, project, [...keys]));
  if (last) {
    await tx.db
      .updateTable("conversations")
      .set({ turnCount: last.number })
      .where("key", "=", conversationKey)
      .execute();
    return;
  }
  await deleteEmptied(tx, conversation);
}

/** Takes back a whole conversation, with its scores, to make room for another under its id. */
export async function retractConversation(
  app: App,
  tx: Tx,
  project: Project,
  conversation: ConversationRow,
): Promise<void> {
  const answers = await answersOf(tx, conversation.key);
  const answerKeys = answers.map((answer) => answer.key);
  await emit(app, tx, project, "textErased", { conversations: [conversation], answerKeys, cause: "retention" });
  await removeResults(tx, project.key, [conversation.key]);
  await changeScores(tx, answers, () => deleteAnswers(app, tx, project, answerKeys));
  await deleteEmptied(tx, conversation);
}

async function deleteEmptied(tx: Tx, conversation: ConversationRow): Promise<void> {
  const { key: conversationKey, projectKey } = conversation;
  const delta = new RollupDelta();
  delta.addConversation(conversation, -1);
  await applyDelta(tx, projectKey, delta);
  await tx.db.deleteFrom("receipts").where("conversationKey", "=", conversationKey).execute();
  await tx.db.deleteFrom("conversations").where("key", "=", conversationKey).execute();
}
