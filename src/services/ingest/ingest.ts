import { splitTurns } from "../../core/conversation/turns.ts";
import type { Conversation } from "../../core/conversation/types.ts";
import { Batcher } from "../batcher.ts";
import { type App, perApp } from "../context.ts";
import { applyUpdates } from "./apply.ts";
import type { Outcome, Update } from "./update.ts";

/** In turns. A large request is written a part at a time, so that live traffic gets in between. */
const PART_SIZE = 300;
const BATCH_SIZE = 600;

const sizeOf = (update: Update): number => 1 + ("transcript" in update ? update.transcript.turns.length : 5);

const batcherOf = perApp((app) => new Batcher(app, { apply: applyUpdates, sizeOf, maxSize: BATCH_SIZE }));

/** Stores updates durably, in order. */
export async function submitUpdates(app: App, projectKey: number, updates: readonly Update[]): Promise<Outcome[]> {
  const batcher = batcherOf(app);
  const outcomes: Outcome[] = [];
  let part: Promise<Outcome>[] = [];
  let size = 0;
  for (const [index, update] of updates.entries()) {
    part.push(batcher.add(projectKey, update));
    size += sizeOf(update);
    if (size < PART_SIZE && index < updates.length - 1) continue;
    outcomes.push(...(await Promise.all(part)));
    part = [];
    size = 0;
  }
  return outcomes;
}

export interface Ingested {
  conversations: number;
  /** The answers in what was sent, new or not. */
  answers: number;
  refused: { id: string; reason: string }[];
}

/** Stores and scores whole conversations. With `quiet` they start no judge or alert. */
export async function ingest(
  app: App,
  projectKey: number,
  conversations: readonly Conversation[],
  { quiet = false }: { quiet?: boolean } = {},
): Promise<Ingested> {
  const updates = conversations.map((fields) => {
    return { kind: "record" as const, id: fields.id, fields, transcript: splitTurns(fields.messages), quiet };
  });
  const outcomes = await submitUpdates(app, projectKey, updates);
  const result: Ingested = { conversations: 0, answers: 0, refused: [] };
  for (const [index, { id, transcript }] of updates.entries()) {
    const reason = outcomes[index]?.refusal;
    if (reason) {
      result.refused.push({ id, reason });
    } else {
      result.conversations += 1;
      result.answers += transcript.turns.length;
    }
  }
  return result;
}
