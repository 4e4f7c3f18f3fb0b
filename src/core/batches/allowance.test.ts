import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Allowance } from "./allowance.ts";

test("tasks start in order as room comes free, a huge one runs alone, and a failure gives its share back", async () => {
  const allowance = new Allowance(10);
  const running = new Set();
  const company = [];
  const outcomes = await Promise.allSettled(
    [4, 5, 3, 99, 1, 2].map((share) =>
      allowance.use(share, async () => {
        company.push([...running.add(share)]);
        await nextTurn();
        running.delete(share);
        if (share === 99) throw new Error("No.");
      }),
    ),
  );
  expect(company).toEqual([[4], [4, 5], [5, 3], [99], [1], [1, 2]]);
  expect(outcomes.filter(({ status }) => status === "rejected")).toHaveLength(1);
});
