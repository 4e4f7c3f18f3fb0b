export const user = (content, more) => ({ role: "user", content, ...more });
export const assistant = (content, more) => ({ role: "assistant", content, ...more });

/** A tool call and its result. */
export const toolUse = (name, result, args = {}, id = `call-${name}`) => [
  {
    role: "assistant",
    content: null,
    tool_calls: [{ id, type: "function", function: { name, arguments: JSON.stringify(args) } }],
  },
  { role: "tool", tool_call_id: id, content: result },
];

/** A record with a turn for each `[question, answer]`. */
export const chat = (id, pairs, more) => ({
  id,
  messages: pairs.flatMap(([question, answer, fields]) => [user(question), assistant(answer, fields)]),
  ...more,
});
