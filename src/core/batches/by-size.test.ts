import fc from "fast-check";
import { expect, test } from "vitest";
import { batchesBySize } from "./by-size.ts";

const sum = (sizes) => sizes.reduce((total, size) => total + size, 0);

test("batches keep every item in order, are full, and pass the limit only with a single item", () => {
  fc.assert(
    fc.property(fc.array(fc.nat(150)), (sizes) => {
      const batches = [...batchesBySize(sizes, (size) => size, 100)];
      expect(batches.flat()).toEqual(sizes);
      for (const [index, batch] of batches.entries()) {
        expect(batch.length === 1 || (batch.length > 1 && sum(batch) <= 100)).toBe(true);
        if (batches[index + 1]) expect(sum(batch) + batches[index + 1][0]).toBeGreaterThan(100);
      }
    }),
    { seed: 1 },
  );
});
