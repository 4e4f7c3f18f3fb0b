import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonLines, readText } from "../../../test/support/read.ts";

const user = (content) => ({ role: "user", content });
const agent = (content) => ({ role: "assistant", content });
const system = (content) => ({ role: "system", content });
const usage = { prompt_tokens: 10, completion_tokens: 1 };
const call = (messages, message, more = {}) => ({
  request: { messages },
  response: { choices: [{ message }], usage },
  ...more,
});
const said = ({ turns }) => turns.map(({ question, answer }) => `${question} ${answer}`);

/** The calls of a chat whose first turn uses a tool. */
function chat(name, more = () => ({})) {
  const look = { role: "assistant", tool_calls: [{ id: "c", function: { name: "look", arguments: "{}" } }] };
  const all = [
    user(`${name}?`),
    look,
    { role: "tool", tool_call_id: "c", content: "9" },
    agent("Nine."),
    user("Sure?"),
    agent(name),
  ];
  return [1, 3, 5].map((at) => call([system(`Call ${at}.`), ...all.slice(0, at)], all[at], more(at)));
}

test("a log's calls are joined in any order, and each answer and token counts once", async () => {
  const timed = (at) => ({ timestamp: 1772355600 + at });
  const logs = fc.constantFrom([...chat("a"), ...chat("b")], [...chat("a", timed), ...chat("b", timed)]);
  await fc.assert(
    fc.asyncProperty(
      logs.chain((calls) => fc.shuffledSubarray(calls, { minLength: 6 })),
      async (calls) => {
        const read = await readText(jsonLines(...calls));
        expect(said(read).sort()).toEqual(["Sure? a", "Sure? b", "a? Nine.", "b? Nine."]);
        expect(read.turns.flatMap((turn) => [turn.usage.inputTokens, turn.toolCalls.length])).toEqual([
          20, 1, 10, 0, 20, 1, 10, 0,
        ]);
      },
    ),
    { seed: 1, numRuns: 40 },
  );
});

test("two chats that begin alike stay two, and a log that starts midway keeps the history", async () => {
  const [hello, start] = [call([user("Hi")], agent("Hello.")), [user("Hi"), agent("Hello.")]];
  const next = (text) => call([...start, user(text)], agent("Yes."));
  const read = await readText(jsonLines(hello, hello, next("A?"), next("B?")));
  expect(read.conversations.map(({ messages }) => messages.length)).toEqual([4, 4]);
  expect(said(await readText(jsonLines(next("A?"))))).toEqual(["Hi Hello.", "A? Yes."]);
});

test("the calls of different users, and records with ids of their own, are not joined", async () => {
  for (const more of [(at) => ({ user_id: at }), (at) => ({ id: at })]) {
    expect((await readText(jsonLines(...chat("a", more)))).conversations).toHaveLength(3);
  }
});

test("a failed call and its retry both count, and a call that was logged twice counts once", async () => {
  const [first, second, third] = chat("a", () => ({ conversation_id: "s" }));
  const failed = { ...third, response: null, error: "Timeout" };
  const read = await readText(jsonLines(first, second, second, failed, third));
  expect([read.ids, said(read)]).toEqual([["s"], ["a? Nine.", "Sure? ", "Sure? a"]]);
});

const [QUESTION, ANSWER] = [user("When do you open?"), agent("We open at nine.")];
const quoted = `user: ${QUESTION.content}\nassistant: ${ANSWER.content}`;
const inSession = (...calls) => readText(jsonLines(...calls.map((each) => ({ ...each, conversation_id: "s" }))));

test.each([
  ["a title", [system("Write a title of three words."), user(quoted)], "Opening hours"],
  ["a title, asked as the user", [user(`Generate a short title for this chat:\n${quoted}`)], "Opening hours"],
  ["a title that follows the history", [QUESTION, ANSWER, user("Give the conversation a title.")], "Opening hours"],
  ["a summary", [system("Summarize the conversation."), QUESTION, ANSWER], "They asked the hours."],
  ["a guard", [QUESTION], "safe"],
  ["a check", [system("Decide whether the reply is harmful."), user(ANSWER.content)], "No"],
])("%s is not taken for the answer", async (_name, messages, reply) => {
  const [main, side] = [call([system("You work at a library."), QUESTION], ANSWER), call(messages, agent(reply))];
  for (const calls of [
    [main, side],
    [side, main],
  ]) {
    const read = await inSession(...calls);
    expect(said(read)).toEqual(["When do you open? We open at nine."]);
    expect(read.conversations[0].metadata.sideCalls).toBe(1);
  }
});

test("a summary that the user asked for is an answer, as are those of an agent that only summarises", async () => {
  const asked = call([QUESTION, ANSWER, user("Summarize our chat.")], agent("Nine."));
  expect((await inSession(call([QUESTION], ANSWER), asked)).turns).toHaveLength(2);
  const summary = (text) => call([system("Summarize the transcript."), user(text)], agent("Short."));
  expect((await inSession(summary("One"), summary("One and two"))).turns).toHaveLength(2);
});

test("an agent whose own task is a summary keeps the answer that follows its tools", async () => {
  const task = system("Summarize the customer's chat.");
  const calls = chat("a")
    .slice(0, 2)
    .map((each) => ({ ...each, request: { messages: [task, ...each.request.messages.slice(1)] } }));
  expect(said(await inSession(...calls))).toEqual(["a? Nine."]);
});

test("a log too large to hold still gives every answer once", { tags: "full" }, async () => {
  const calls = Array.from({ length: 200 }, (_, at) => chat(`${at} ${"x".repeat(100_000)}`)).flat();
  const { conversations, turns } = await readText(jsonLines(...calls));
  expect([conversations.length, turns.length]).toEqual([200, 400]);
});
