import fc from "fast-check";
import { expect, test } from "vitest";
import { mergeAppended, mergeRecord, mergeTurns } from "./merge.ts";
import { joinTurns, splitTurns } from "./turns.ts";

const NOTHING = { opening: [], turns: [], trailing: [] };
const pair = (question, answer, more) => [
  { role: "user", content: question, ...more },
  { role: "assistant", content: answer },
];

/** What the store would hold afterwards, with each turn numbered on first sight. */
function commit({ opening, turns, trailing }) {
  let last = Math.max(0, ...turns.map((each) => each.stored?.number ?? 0));
  return {
    opening,
    trailing,
    turns: turns.map(({ turn, fingerprint, stored }) => ({ turn, fingerprint, number: stored?.number ?? ++last })),
  };
}
const send = (stored, messages) => commit(mergeRecord(stored, splitTurns(messages)));
const numbered = (stored) => stored.turns.map(({ number, turn }) => `${number}:${turn.answer}`).join(" ");
const messagesOf = (stored) => joinTurns({ ...stored, turns: stored.turns.map(({ turn }) => turn) });
const chat = (text) => text.split(" ").flatMap((turn) => pair(turn[0], turn[1]));

test.each([
  ["a late turn with the same question", "ya yc", "ya yb yc", "1:a 3:b 2:c"],
  ["a window that slid on", "pa qb rc", "qb rc sd", "1:a 2:b 3:c 4:d"],
  ["an edited question", "pa qb", "pa xb", "1:a 2:b"],
  ["an answer edited to equal a later turn", "ya qb yc", "yc qb yc sd", "1:c 2:b 3:c 4:d"],
])("%s", (_name, first, second, expected) => {
  expect(numbered(send(send(NOTHING, chat(first)), chat(second)))).toBe(expected);
});

test("turns with different ids are different turns, even with the same text", () => {
  const stored = send(NOTHING, pair("hi", "a", { id: "m1" }));
  expect(numbered(send(stored, pair("hi", "a", { id: "m2" })))).toBe("1:a 2:a");
});

test("single turns are placed by their time, whatever order they come in", () => {
  const turnAt = (time) => splitTurns(pair("q", `t${time}`, { id: `m${time}`, timestamp: time }));
  const stored = [2, 3, 1, 3].reduce((state, time) => commit(mergeTurns(state, turnAt(time))), NOTHING);
  expect(numbered(stored)).toBe("3:t1 1:t2 2:t3");
});

const message = fc.oneof(
  fc.constantFrom("a", "b").map((content) => ({ role: "user", content })),
  fc.constantFrom("x", "y").map((content) => ({ role: "assistant", content })),
  fc.constant({ role: "assistant", content: "staff", author: "human" }),
);
const conversation = fc.array(message, { minLength: 1, maxLength: 12 });

test("the beginnings of a conversation, sent in any order, end as the longest", () => {
  const property = fc.property(
    conversation,
    fc.array(fc.nat(12), { maxLength: 5 }),
    fc.nat(5),
    (messages, lengths, place) => {
      const copies = lengths.toSpliced(place, 0, messages.length).map((length) => messages.slice(0, length));
      expect(messagesOf(copies.reduce(send, NOTHING))).toEqual(messages);
    },
  );
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

test("appending in any parts gives the same turns as sending the whole", () => {
  const property = fc.property(fc.array(conversation, { maxLength: 4 }), (parts) => {
    const appended = parts.reduce((stored, part) => commit(mergeAppended(stored, part)), NOTHING);
    expect(messagesOf(appended)).toEqual(parts.flat());
    expect(numbered(appended)).toBe(numbered(send(NOTHING, parts.flat())));
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});
