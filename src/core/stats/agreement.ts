/** How often rater A gave category i while rater B gave j, at `[i][j]`. Categories count from 0. */
export function confusionTable(pairs: Iterable<readonly [number, number]>, categories: number): number[][] {
  const table = Array.from({ length: categories }, () => new Array<number>(categories).fill(0));
  for (const [a, b] of pairs) {
    const row = table[a] as number[];
    row[b] = (row[b] ?? 0) + 1;
  }
  return table;
}

type Table = readonly (readonly number[])[];

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** The share of pairs that lie at most `distance` categories apart; null without any. */
export function agreement(table: Table, distance = 0): number | null {
  const total = sum(table.flat());
  const near = sum(table.flatMap((row, i) => row.filter((_, j) => Math.abs(i - j) <= distance)));
  return total > 0 ? near / total : null;
}

/** Cohen's kappa: agreement beyond chance. Null where both raters only ever gave one and the same category. */
export function cohensKappa(table: Table): number | null {
  const observed = agreement(table);
  if (observed === null) return null;
  const byChance =
    sum(table.map((row, i) => sum(row) * sum(table.map((other) => other[i] ?? 0)))) / sum(table.flat()) ** 2;
  return byChance < 1 ? (observed - byChance) / (1 - byChance) : null;
}
