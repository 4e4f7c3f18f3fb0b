/** The stored text that one batch may hold. Decoded, it takes several times as much memory. */
export const BATCH_BYTES = 4 * 1024 * 1024;

/** Cuts `items`, in order, into batches whose sizes add up to `limit` at most. A larger item is a batch of its own. */
export function* batchesBySize<Item>(
  items: Iterable<Item>,
  sizeOf: (item: Item) => number,
  limit: number = BATCH_BYTES,
): Generator<Item[]> {
  let batch: Item[] = [];
  let total = 0;
  for (const item of items) {
    const size = sizeOf(item);
    if (batch.length > 0 && total + size > limit) {
      yield batch;
      batch = [];
      total = 0;
    }
    batch.push(item);
    total += size;
  }
  if (batch.length > 0) yield batch;
}
