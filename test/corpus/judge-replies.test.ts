import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { readReply } from "../../src/core/judging/read-reply.ts";
import { corpus } from "../support/needs.ts";

describe.skipIf(!corpus)("real judges' replies (needs MARKSHEET_CORPUS)", () => {
  const rows = () =>
    readFileSync(join(corpus, "judge-outputs/raw.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));

  test("each one in JSON is read as its makers recorded it", () => {
    const fenced = rows().filter(({ source }) => source === "tau2-judge");
    const reply = z.object({ verdict: z.string() });
    expect(fenced).toHaveLength(240);
    expect(fenced.map(({ text }) => readReply(text, { reply }).reply?.verdict.toLowerCase())).toEqual(
      fenced.map(({ recorded }) => recorded),
    );
  });

  test("none in prose yields a score, and none hides a verdict that follows it", () => {
    const prose = rows().filter(({ source }) => source !== "tau2-judge");
    const reply = z.object({ reason: z.string(), score: z.number() });
    expect(prose).toHaveLength(792);
    for (const { text } of prose) {
      expect(readReply(text, { reply }).ok).toBe(false);
      expect(readReply(`${text}\n{"reason": "So.", "score": 3}`, { reply }).reply?.score).toBe(3);
    }
  });
});
