import { type Fingerprint, startsWith } from "./fingerprint.ts";

/** Past this many comparisons, turns are paired by position. */
const MAX_COMPARISONS = 1_000_000;

/** One place in the merged conversation: the index of a stored turn, of a sent one, or of both. */
export interface Pairing {
  stored?: number;
  sent?: number;
}

/**
 * Merges the turns of a conversation sent again with those stored, in their final order. Turns are the same when they
 * share a message id, or else when the likeliest order-keeping match pairs them. With `byIdOnly`, only ids count.
 */
export function alignTurns(stored: readonly Fingerprint[], sent: readonly Fingerprint[], byIdOnly: boolean): Pairing[] {
  const storedOf = matchById(stored, sent);
  if (!byIdOnly) matchByLikeness(stored, sent, storedOf);
  const sentOf = new Map([...storedOf].map(([sentIndex, storedIndex]) => [storedIndex, sentIndex]));

  const pairings: Pairing[] = [];
  let next = 0;
  const takeStored = (): void => void pairings.push({ stored: next, sent: sentOf.get(next++) });
  for (const [index, turn] of sent.entries()) {
    const match = storedOf.get(index);
    if (match !== undefined) {
      while (next <= match) takeStored();
      continue;
    }
    // A new turn goes before the next turn that was sent with it, and before any that is later by the clock.
    const comesFirst = (at: number | undefined): boolean => at === undefined || turn.at === undefined || at <= turn.at;
    while (next < stored.length && (sentOf.get(next) ?? -1) < index && comesFirst(stored[next]?.at)) takeStored();
    pairings.push({ sent: index });
  }
  while (next < stored.length) takeStored();
  return pairings;
}

/** Sent index to stored index. An id that several turns share says nothing. */
function matchById(stored: readonly Fingerprint[], sent: readonly Fingerprint[]): Map<number, number> {
  const owners = (turns: readonly Fingerprint[]): Map<string, number> => {
    const owner = new Map<string, number>();
    for (const [index, { ids }] of turns.entries()) {
      for (const id of ids) owner.set(id, (owner.get(id) ?? index) === index ? index : -1);
    }
    return owner;
  };
  const storedOwner = owners(stored);
  const matches = new Map<number, number>();
  const taken = new Set<number>();
  for (const [id, sentIndex] of owners(sent)) {
    const storedIndex = storedOwner.get(id) ?? -1;
    if (sentIndex < 0 || storedIndex < 0 || matches.has(sentIndex) || taken.has(storedIndex)) continue;
    matches.set(sentIndex, storedIndex);
    taken.add(storedIndex);
  }
  return matches;
}

/** How strongly two turns seem to be one; 0 where they cannot be. */
function likeness(a: Fingerprint, b: Fingerprint): number {
  if (a.firstId !== undefined && b.firstId !== undefined && a.firstId !== b.firstId) return 0;
  if (startsWith(a, b) || startsWith(b, a)) return 30;
  const apart = a.at !== undefined && b.at !== undefined && a.at !== b.at;
  if (a.text === b.text) return apart ? 20 : 30;
  if (a.question === b.question) return apart ? 10 : 20;
  return apart || (a.ids.length > 0 && b.ids.length > 0 && !a.ids.includes(b.ids[0] as string)) ? 0 : 1;
}

function matchByLikeness(
  stored: readonly Fingerprint[],
  sent: readonly Fingerprint[],
  matches: Map<number, number>,
): void {
  const taken = new Set(matches.values());
  const storedLeft = [...stored.keys()].filter((index) => !taken.has(index));
  const sentLeft = [...sent.keys()].filter((index) => !matches.has(index));
  const likenessAt = (row: number, column: number): number =>
    likeness(stored[storedLeft[row] as number] as Fingerprint, sent[sentLeft[column] as number] as Fingerprint);
  const pair = (row: number, column: number): unknown =>
    matches.set(sentLeft[column] as number, storedLeft[row] as number);

  // Nearly always the conversation has only grown.
  const shorter = Math.min(storedLeft.length, sentLeft.length);
  let start = 0;
  for (; start < shorter && likenessAt(start, start) === 30; start++) pair(start, start);
  const [rows, columns] = [storedLeft.length - start, sentLeft.length - start];
  if (rows * columns > MAX_COMPARISONS) {
    for (let index = start; index < shorter; index++) if (likenessAt(index, index) > 0) pair(index, index);
    return;
  }

  // best(r, c) is the greatest total likeness of the turns from row r and column c on.
  const table = new Uint32Array((rows + 1) * (columns + 1));
  const best = (row: number, column: number): number => table[row * (columns + 1) + column] as number;
  for (let row = rows - 1; row >= 0; row--) {
    for (let column = columns - 1; column >= 0; column--) {
      const paired = likenessAt(start + row, start + column) + best(row + 1, column + 1);
      table[row * (columns + 1) + column] = Math.max(paired, best(row + 1, column), best(row, column + 1));
    }
  }
  for (let row = 0, column = 0; row < rows && column < columns; ) {
    const here = likenessAt(start + row, start + column);
    if (here > 0 && here + best(row + 1, column + 1) === best(row, column)) pair(start + row++, start + column++);
    else if (best(row + 1, column) === best(row, column)) row++;
    else column++;
  }
}
