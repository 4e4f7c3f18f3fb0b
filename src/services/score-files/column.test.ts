import { expect, test } from "vitest";
import { seededRandom } from "../../core/stats/random.ts";
import { Column } from "./column.ts";

test.each([3, 300, 1e9])("gives back what was set last, with %i different values", (values) => {
  const random = seededRandom(14);
  const [column, expected] = [new Column(), new Float64Array(20_000).fill(Number.NaN)];
  for (let step = 0; step < 30_000; step++) {
    const row = Math.floor(random() * 15_000);
    expected[row] = random() < 0.1 ? Number.NaN : Math.floor(random() * values) / 7;
    column.set(row, expected[row]);
  }
  expect(expected.map((_, row) => column.get(row))).toEqual(expected);
});
