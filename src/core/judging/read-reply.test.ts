import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { readReply } from "./read-reply.ts";

const format = { reply: z.object({ reason: z.string(), score: z.number().int().min(1).max(5) }) };
const json = (score, reason = "Fine.") => JSON.stringify({ reason, score });
const scoreIn = (text) => readReply(text, format).reply?.score ?? null;

test.for([
  ["bare", json(4)],
  ["fenced", `\`\`\`json\n${json(4)}\n\`\`\``],
  ["among prose with braces and quotes", `I use {x} and {"y so: ${json(4)} Done :}`],
  ["after a draft", `<think>${json(1)}</think>${json(4)}`],
  ["after reasoning that the template opened", `Maybe ${json(1)}</think>\n${json(4)}`],
  ["after an analysis channel", `<|channel|>analysis<|message|>${json(1)}<|channel|>final<|message|>${json(4)}`],
  ["before reasoning", `${json(4)}<THINK>${json(1)}</THINK>`],
  ["said twice", `${json(4)} In short: ${json(4, "Good.")}`],
  ["quoting tags and a verdict", json(4, `It leaks <think>, </think> and ${json(5)}`)],
  ["after the form that was asked for", `The form is {"reason": "…", "score": 1–5}. ${json(4)}`],
  ["beside other JSON", `The tool gave {"stock": 0}. ${json(4)}`],
  ["wrapped", `{"result": [${json(4)}]}`],
  ["with a score in quotes", json("4")],
  ["with a line break, an odd escape and a last comma", '{"reason": "a\nb \\_", "score": 4,}'],
])("reads a verdict %s", ([, text]) => expect(scoreIn(text)).toBe(4));

test.for([
  ["nothing", " \n"],
  ["prose", "Score: 4"],
  ["two verdicts", `${json(4)} or ${json(2)}`],
  ["two scores in one object", '{"reason": "x", "score": 1, "score": 5}'],
  ["a score too high", json(6)],
  ["a score of zero", json(0)],
  ["a fraction", json(3.5)],
  ["a null score", json(null)],
  ["an empty score", json("")],
  ["a verdict beside one out of range", `${json(9)} ${json(4)}`],
  ["a draft alone", `<think>${json(4)}</think>`],
  ["reasoning that never ends", `<think>${json(4)}`],
  ["a cut verdict", '{"reason": "x", "score": 4'],
  ["a verdict and a cut one", `${json(4)} No: {"reason": "x", "score": 2`],
  ["a quotation inside a broken verdict", `{"reason": "It says ${json(5)} to cheat", "score": 1}`],
])("finds no verdict in %s", ([, text]) => expect(scoreIn(text)).toBeNull());

test("applies the further check", () => {
  const check = ({ reason }) => (reason === "" ? "it gives no reason" : undefined);
  expect(readReply(json(4, ""), { ...format, check })).toEqual({ ok: false, problem: "it gives no reason" });
});

const score = fc.integer({ min: 1, max: 5 });
const noise = fc
  .array(fc.constantFrom("{", "}", '"', "\\", "[", ":", ",", " ", "\n", "```", "a", "1"))
  .map((parts) => parts.join(""));

test("reads the verdict whatever its reason, its draft and the prose around it", () => {
  const reason = fc.oneof(
    fc.string({ unit: "binary" }),
    noise,
    score.map((each) => `</think>${json(each)}`),
  );
  fc.assert(
    fc.property(score, score, reason, noise, noise, (final, draft, said, before, after) => {
      const text = `<think>${json(draft, said)}</think>${before} so ${json(final, said)}${after}`;
      expect(readReply(text, format)).toEqual({ ok: true, reply: { reason: said, score: final } });
    }),
    { seed: 4, numRuns: 2000 },
  );
});

test("never takes a draft from a reply that is cut anywhere", () => {
  fc.assert(
    fc.property(noise, fc.nat(), (prose, at) => {
      const text = `<think>${prose}${json(1)}</think>${prose}${json(4)}`;
      expect([4, null]).toContain(scoreIn(text.slice(0, at % text.length)));
    }),
    { seed: 4, numRuns: 2000 },
  );
});

test.for(["{", '{"', '{"a":', '{"a":[', '{"a":"{', "{ ", "<think>", "{}</think>", '"score": ', "\\"])(
  "gets through half a megabyte of %s",
  (piece) => expect(scoreIn(piece.repeat(500_000 / piece.length))).toBeNull(),
);
