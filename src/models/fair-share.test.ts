import fc from "fast-check";
import { expect, test } from "vitest";
import { fairShare } from "./fair-share.ts";

test("busy processes never hold more than the total, and come to equal shares of all of it", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 256 }), fc.array(fc.constantFrom("a", "b", "c")), (total, order) => {
      const shares = new Map();
      const held = () => [...shares.values()].map(({ slots }) => slots);
      for (const holder of [...order, ..."abcabcabc"]) {
        shares.delete(holder);
        shares.set(holder, { holder, wanted: 999, slots: fairShare(total, holder, [...shares.values()], 0) });
        expect(held().reduce((a, b) => a + b)).toBeLessThanOrEqual(total);
      }
      expect(held().reduce((a, b) => a + b)).toBe(total);
      expect(Math.max(...held()) - Math.min(...held())).toBeLessThanOrEqual(1);
    }),
    { seed: 4 },
  );
});

test("what another does not want is free, and a single slot goes round", () => {
  expect(fairShare(32, "a", [{ holder: "b", slots: 2, wanted: 1 }], 0)).toBe(30);
  expect([0, 1].map((round) => fairShare(1, "a", [{ holder: "b", slots: 0, wanted: 5 }], round))).toEqual([1, 0]);
});
