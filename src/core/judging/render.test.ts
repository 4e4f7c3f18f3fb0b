import fc from "fast-check";
import { expect, test } from "vitest";
import { splitTurns } from "../conversation/turns.ts";
import { fittingPercent, fittingShare } from "./budget.ts";
import { cut } from "./cut.ts";
import { delimit } from "./delimit.ts";
import { renderTurn, renderTurns } from "./render.ts";

const turnOf = (question, results, answer) =>
  splitTurns([
    { role: "user", content: question },
    ...results.flatMap((content, index) => [
      { role: "assistant", content: "", toolCalls: [{ id: `c${index}`, name: "find", arguments: { index } }] },
      { role: "tool", toolCallId: `c${index}`, content },
    ]),
    { role: "assistant", content: answer },
  ]).turns[0];

test("delimited text closes no tag, and opens none of the transcript's", () => {
  const piece = fc.constantFrom("<", "/", ">", " ", "\\", "answer", "ANSWER", "turn", "</answer>", '"', "\n");
  const text = fc.array(piece, { maxLength: 30 }).map((parts) => parts.join(""));
  fc.assert(
    fc.property(text, text, (inner, name) => {
      const delimited = delimit("answer", inner, { name });
      expect(delimited.match(/<\s*\//g)).toHaveLength(1);
      expect(delimited.match(/<\s*(answer|turn)[\s>]/gi)).toHaveLength(1);
    }),
    { seed: 4, numRuns: 2000 },
  );
});

test("a cut keeps both ends and says how much is missing", () => {
  expect(cut(`start${"x".repeat(990)}--end`, 62)).toBe(
    `start${"x".repeat(15)}\n[… 970 characters left out …]\nxxxxx--end`,
  );
});

test("a long tool result is cut before the answer is", () => {
  const answer = "a".repeat(1500);
  const text = renderTurn(turnOf("Why?", ["r".repeat(50_000)], answer), { limit: 3000 });
  expect(text).toContain(`<answer>\n${answer}\n</answer>`);
  expect(text).toMatch(/<result>\nr+\n\[… \d+ characters left out …\]\nr+\n<\/result>/);
});

test("turns stay within the limit, with the first and the last there", () => {
  const text = fc.nat(20_000).map((length) => "x".repeat(length + 1));
  const turn = fc.tuple(text, fc.array(text, { maxLength: 40, size: "max" }), text).map((parts) => turnOf(...parts));
  fc.assert(
    fc.property(
      fc.array(turn, { minLength: 1, maxLength: 40, size: "max" }),
      fc.integer({ min: 4000, max: 30_000 }),
      (turns, limit) => {
        const rendered = renderTurns(turns, { limit });
        expect(rendered.length).toBeLessThanOrEqual(limit);
        expect(rendered).toContain('<turn number="1">');
        expect(rendered).toContain(`<turn number="${turns.length}">`);
        const leftOut = Number(/(\d+) turns left out/.exec(rendered)?.[1] ?? 0);
        expect(rendered.match(/<answer>/g).length + leftOut).toBe(turns.length);
      },
    ),
    { seed: 4, numRuns: 60 },
  );
});

test("a sample that fits leaves a tenth of its room to spare", () => {
  expect(fittingShare(1000, 2000, 300)).toBe(0.225);
  expect([fittingShare(1000, 800, 0), fittingShare(0, 9e9, 0), fittingShare(1000, 5, 900)]).toEqual([1, 1, 0]);
  expect([fittingPercent(100, 0.225), fittingPercent(10, 0.0378), fittingPercent(50, 0)]).toEqual([22, 0.37, 0]);
});
