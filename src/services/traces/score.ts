import { readTurn } from "../../core/conversation/turns.ts";
import { groupBy } from "../../core/group-by.ts";
import { fieldsOfTurns, inOrder, transcriptOf } from "../../formats/otlp/conversation.ts";
import type { TraceTurn } from "../../formats/otlp/turn.ts";
import { conversationsById } from "../../store/conversations.ts";
import type { Project } from "../../store/projects.ts";
import type { Tx } from "../../store/store.ts";
import { updateTraces } from "../../store/traces.ts";
import type { App } from "../context.ts";
import { applyUpdates } from "../ingest/apply.ts";
import { retractTurns } from "../ingest/retract.ts";
import type { Update } from "../ingest/update.ts";
import type { Drops } from "./drops.ts";
import { CLOSED, type Entry } from "./entry.ts";

/** One trace with its turns, or several traces with the turn that they make together. */
export interface Chain {
  entries: Entry[];
  turns: TraceTurn[];
  conversationId: string;
}

const isPersonal = ({ entries }: Chain): boolean => entries.some(({ row }) => row.personal);

/** Puts the chains' turns into their conversations, takes back what they replace, and notes both on the traces' rows. */
export async function scoreChains(
  app: App,
  tx: Tx,
  project: Project,
  chains: readonly Chain[],
  drops: Drops,
): Promise<void> {
  const formerIds = await retractStale(app, tx, project, chains);
  const groups = [
    ...groupBy(
      chains.filter(({ turns }) => turns.length > 0),
      (chain) => chain.conversationId,
    ),
  ];
  const updates = groups.map(([id, own]): Update => {
    const turns = inOrder(own.flatMap((chain) => chain.turns));
    const { opening, messages } = transcriptOf(turns);
    const fields = fieldsOfTurns(turns);
    if (own.some(isPersonal)) fields.source = "personal_chat";
    return {
      kind: "turns",
      id,
      fields,
      formerIds,
      transcript: { opening, turns: messages.map(readTurn), trailing: [] },
    };
  });
  const outcomes = updates.length > 0 ? await applyUpdates(app, tx, project, updates) : [];
  for (const [index, [, own]] of groups.entries()) {
    const conversation = outcomes[index]?.conversation;
    for (const chain of own) {
      const known = new Set(chain.entries.flatMap((entry) => entry.turnIds));
      const unseen = chain.turns.filter(({ id, captured }) => !captured && !known.has(id) && !formerIds.has(id));
      drops.add("not_captured", conversation ? unseen.length : 0);
      for (const { row } of chain.entries) {
        if (conversation) {
          row.conversationKey = conversation.key;
          row.conversationId = conversation.id;
          row.turnIds = JSON.stringify(chain.turns.map((turn) => turn.id));
        } else drops.add("over_limit", row.waiting);
        if (conversation?.source === "personal_chat") row.personal = 1;
      }
    }
  }
  await noteTurnless(
    tx,
    project,
    chains.filter(({ turns }) => turns.length === 0),
    drops,
  );
  for (const chain of chains) {
    const settled = isPersonal(chain) ? CLOSED : { dueAt: null, waiting: 0 };
    for (const { row } of chain.entries) Object.assign(row, settled);
  }
}

async function noteTurnless(tx: Tx, project: Project, chains: readonly Chain[], drops: Drops): Promise<void> {
  if (chains.length === 0) return;
  const sessions = await conversationsById(
    tx,
    project.key,
    chains.map((chain) => chain.conversationId),
  );
  const personal = new Set(sessions.flatMap(({ id, source }) => (source === "personal_chat" ? id : [])));
  for (const { entries, conversationId } of chains) {
    for (const { row, trace } of entries) {
      drops.add(trace?.hasAgentSpans ? "no_model_call" : "not_agent", row.waiting);
      if (personal.has(conversationId)) row.personal = 1;
    }
  }
}

/**
 * Removes the stored turns that these traces no longer make: a late span named their session, or joined two into one.
 * A turn that only has a new first trace stays, with its number and ratings. Gives the former id of each of those.
 */
async function retractStale(
  app: App,
  tx: Tx,
  project: Project,
  chains: readonly Chain[],
): Promise<Map<string, string>> {
  const formerIds = new Map<string, string>();
  const rescored = chains.filter(({ entries }) => entries.some(({ before }) => before.conversationKey !== null));
  if (rescored.length === 0) return formerIds;
  const placeOf = (conversationId: string | null, id: string): string => `${id} ${conversationId}`;
  const kept = new Set(
    chains.flatMap(({ turns, conversationId }) => turns.map(({ id }) => placeOf(conversationId, id))),
  );
  const stale: { conversationKey: number; id: string; personal: boolean }[] = [];
  const moved: number[] = [];
  for (const chain of rescored) {
    const [first] = chain.turns;
    let isNew = first !== undefined && !chain.entries.some((entry) => entry.turnIds.includes(first.id));
    for (const { before, row, turnIds } of chain.entries) {
      if (before.conversationKey === null) continue;
      const stays = first !== undefined && before.conversationId === chain.conversationId;
      for (const id of turnIds) {
        if (kept.has(placeOf(before.conversationId, id))) continue;
        kept.add(placeOf(before.conversationId, id));
        if (stays && isNew) formerIds.set(first.id, id);
        else stale.push({ conversationKey: before.conversationKey, id, personal: isPersonal(chain) });
        isNew &&= !stays;
      }
      if (stays) continue;
      moved.push(row.key);
      Object.assign(row, { conversationKey: null, turnIds: "[]" });
    }
  }
  // Else the end of their former conversation would take their spans with it.
  await updateTraces(tx, moved, { conversationKey: null });
  for (const [conversationKey, own] of groupBy(stale, (turn) => turn.conversationKey)) {
    const cause = own.some((turn) => turn.personal) ? "personal" : "retention";
    await retractTurns(
      app,
      tx,
      project,
      conversationKey,
      own.map((turn) => turn.id),
      cause,
    );
  }
  return formerIds;
}
