import { BoundedCache } from "../../core/bounded-cache.ts";
import { groupBy } from "../../core/group-by.ts";
import { promptLabel } from "../../core/insights/rollup-delta.ts";
import { readTags } from "../../core/insights/tags.ts";
import { LIMITS } from "../../core/limits.ts";
import { excerpt } from "../../core/rules/wording.ts";
import { countNames, notedAmong } from "../../store/names.ts";
import type { Tx } from "../../store/store.ts";
import { type App, perApp } from "../context.ts";
import type { Plan } from "./plan.ts";

const REMEMBERED_CHARACTERS = 4_000_000;

/** Names that were let in before, so that only a write with a new one asks the store. A name is never forgotten there. */
const admittedOf = perApp(() => new BoundedCache<true>(REMEMBERED_CHARACTERS, (key) => key.length));

interface Name {
  kind: string;
  name: string;
  key: string;
}

const keyOf = (projectKey: number, kind: string, name: string): string => `${projectKey}\n${kind}\n${name}`;
const limitOf = (kind: string): number =>
  kind === "channel" || kind === "prompt" ? LIMITS.distinctGeneratedNames : LIMITS.distinctNames;

function newNamesOf({ update, header: { row }, merged }: Plan, admitted: BoundedCache<true>): Name[] {
  // What is stored is refiled whatever its names.
  if (update.kind === "refresh") return [];
  let names: Map<string, Name> | undefined;
  const add = (kind: string, name: string | null | undefined): void => {
    if (name === undefined || name === null) return;
    const key = keyOf(row.projectKey, kind, name);
    if (!admitted.get(key)) names = (names ?? new Map<string, Name>()).set(key, { kind, name, key });
  };
  for (const kind of ["agent", "environment", "channel"] as const) add(kind, row[kind]);
  if (row.tags !== "") for (const [key, value] of readTags(row.tags)) add(`metadata.${key}`, value);
  for (const { changed, turn } of merged.turns) {
    if (!changed) continue;
    const { agent, model, skill, prompt, toolCalls } = turn;
    add("agent", agent);
    add("model", model);
    add("skill", skill?.name);
    if (prompt)
      add("prompt", promptLabel({ promptKey: prompt.key ?? prompt.id ?? null, promptVersion: prompt.version ?? null }));
    for (const call of toolCalls) add("tool", call.name);
  }
  return names ? [...names.values()] : [];
}

function refusal({ kind, name }: Name): string {
  const advice = kind.startsWith("metadata.")
    ? "Take the key out of the setting metadataKeys."
    : "Keep ids out of names, and put them in metadata.";
  return `${kind}: a project has at most ${limitOf(kind)} different ones, and "${excerpt(name)}" would be one more. ${advice}`;
}

/** Gives the reason for refusing each plan that brings a name too many. Every name multiplies the rollups' rows. */
export async function overNameLimit(
  app: App,
  tx: Tx,
  projectKey: number,
  plans: readonly Plan[],
): Promise<Map<Plan, string>> {
  const admitted = admittedOf(app);
  const brought = plans.map((plan) => newNamesOf(plan, admitted));
  const refusals = new Map<Plan, string>();
  const taken = new Set<string>();
  const room = new Map<string, number>();
  for (const [kind, own] of groupBy(brought.flat(), (each) => each.kind)) {
    const names = [...new Set(own.map((each) => each.name))];
    const noted = await notedAmong(tx, projectKey, kind, names);
    for (const name of noted) taken.add(keyOf(projectKey, kind, name));
    if (noted.length < names.length) room.set(kind, limitOf(kind) - (await countNames(tx, projectKey, kind)));
  }
  for (const [index, plan] of plans.entries()) {
    const added = brought[index]?.filter(({ key }) => !taken.has(key)) ?? [];
    if (added.length === 0) continue;
    const byKind = groupBy(added, (each) => each.kind);
    const [excess] = [...byKind].flatMap(([kind, own]) => own[Math.max(0, room.get(kind) ?? 0)] ?? []);
    if (excess) {
      refusals.set(plan, refusal(excess));
      continue;
    }
    for (const [kind, own] of byKind) room.set(kind, (room.get(kind) ?? 0) - own.length);
    for (const { key } of added) taken.add(key);
  }
  if (taken.size > 0) {
    tx.afterCommit(() => {
      for (const key of taken) admitted.set(key, true);
    });
  }
  return refusals;
}
