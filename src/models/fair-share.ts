interface Share {
  holder: string;
  slots: number;
  wanted: number;
}

/**
 * How many of a provider's `total` slots one process may take beside the others. It never takes what they hold, and
 * leaves each an equal part if it wants one. Slots that do not divide evenly go round with `round`.
 */
export function fairShare(total: number, holder: string, others: readonly Share[], round: number): number {
  const holders = [holder, ...others.map((other) => other.holder)].sort();
  const partOf = (name: string): number =>
    Math.floor(total / holders.length) +
    ((holders.indexOf(name) + round) % holders.length < total % holders.length ? 1 : 0);
  const leftToOthers = others.reduce(
    (sum, other) => sum + Math.max(other.slots, Math.min(other.wanted, partOf(other.holder))),
    0,
  );
  const free = total - others.reduce((sum, other) => sum + other.slots, 0);
  return Math.max(0, Math.min(free, Math.max(partOf(holder), total - leftToOthers)));
}
