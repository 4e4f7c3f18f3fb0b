import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, scratchFolder } from "../support/cli.ts";
import { chat } from "../support/records.ts";

/** Scores a file for each list of records. */
async function score(...files) {
  const folder = scratchFolder();
  const paths = files.map((records, index) => {
    writeFileSync(join(folder, `${index}.jsonl`), records.map((record) => JSON.stringify(record)).join("\n"));
    return join(folder, `${index}.jsonl`);
  });
  return JSON.parse((await cli(["score", ...paths, "--json"])).stdout);
}
const said = (words, more) =>
  chat(
    "1",
    words.split(" ").map((word) => [`${word}?`, word]),
    more,
  );

test.each([
  ["another agent's run of the same task", [[said("a", { agent: "x" }), said("a", { agent: "y" })]], 2, 2],
  [
    "session numbers that restart in the next file",
    [[said("hi parcel")], [said("hi refund")], [said("hi refund bye")]],
    2,
    5,
  ],
  ["a chat that grows in the next file", [[said("a b")], [said("a b c")]], 1, 3],
  ["a handoff", [[said("a", { agent: "x" }), said("a b", { agent: "y" })]], 1, 2],
  ["a log that drops its oldest turns", [[said("a b c"), said("b c d"), said("c d e"), said("a b")]], 1, 5],
  ["an edited question", [[said("a b"), said("a x")]], 1, 2],
])("score counts %s", async (_name, files, conversations, answers) => {
  expect(await score(...files)).toMatchObject({ conversations, answers });
});
