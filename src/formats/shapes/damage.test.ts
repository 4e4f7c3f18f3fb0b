import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonLines, readText } from "../../../test/support/read.ts";
import { readRecord } from "../chat/record.ts";
import { writeRecord } from "../chat/write.ts";

/** The values in each small JSON or JSON Lines fixture that is no trace. */
const SAMPLES = ["exports", "field"].flatMap((name) => {
  const folder = new URL(`../../../test/fixtures/${name}/`, import.meta.url);
  return readdirSync(folder).flatMap((file) => {
    const text = readFileSync(new URL(file, folder), "utf8");
    if (!/\.jsonl?$/.test(file) || /^(expected|tool-|signal-|nan)/.test(file) || text.includes("resourceSpans"))
      return [];
    return [
      file.endsWith("l")
        ? text
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line))
        : [JSON.parse(text)],
    ];
  });
});
const ODD = [null, true, -1, 1e30, "", "x", "{", [], [null], [[]], {}, { toString: 1, valueOf: 1 }, [{ toString: 1 }]];

function placesIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]);
}

test("a wrong value anywhere in an export gives a rejection, or conversations that can be stored", async () => {
  await fc.assert(
    fc.asyncProperty(fc.nat(SAMPLES.length - 1), fc.nat(1e6), fc.constantFrom(...ODD), async (sample, place, odd) => {
      const values = structuredClone(SAMPLES[sample]);
      const places = placesIn(values);
      const [holder, key] = places[place % places.length];
      holder[key] = odd;
      const { conversations, rejected } = await readText(jsonLines(...values));
      expect(conversations.length + rejected.length).toBeGreaterThan(0);
      for (const conversation of conversations) {
        expect(readRecord(JSON.parse(writeRecord(conversation))).messages).toEqual(conversation.messages);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
