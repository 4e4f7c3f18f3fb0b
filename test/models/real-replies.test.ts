import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { evaluatorRequest } from "../../src/core/evaluators/request.ts";
import { judge } from "../../src/models/client.ts";
import { startModel } from "../support/scripted-model.ts";

const folder = new URL("../fixtures/judge-replies/", import.meta.url);

test.for(readdirSync(folder))("a real model's replies in %s give the score that they state, or none", async (file) => {
  const rows = readFileSync(new URL(file, folder), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const replies = rows.flatMap((row) => row.replies);
  const model = await startModel(({ index }) => ({
    text: replies[index].text,
    finish: replies[index].truncated ? "length" : undefined,
  }));
  for (const { question, answer, replies: given, score } of rows) {
    const judged = { source: "team_chat", facts: null, earlierTurns: [], toolFindings: [], question, answer };
    const result = await judge(model.connection(), evaluatorRequest({ rubric: "Any." }, judged));
    expect([result.reply?.score ?? null, result.raw.length]).toEqual([score, given.length]);
    if (score !== null) expect(given.at(-1).text).toMatch(new RegExp(`"score":\\s*"?${score}`));
  }
});
