import { assistant, toolUse, user } from "../support/records.ts";

export const POLICY = `Refund only unused items. ${"Keep to this rule too. ".repeat(400)}Never refund twice.`;
export const TOOLS = [
  { type: "function", function: { name: "refund", description: "Pays money back.", parameters: { type: "object" } } },
];

/** An ended conversation of two turns, in whose second the agent does right or wrong. */
export const task = (id, right, more) => ({
  id,
  ended: true,
  tools: TOOLS,
  messages: [
    { role: "system", content: POLICY },
    ...[user(`Hello from ${id}`), assistant("How can I help?")],
    ...[user("Refund 10"), ...toolUse("refund", "Done", { amount: right ? 10 : 99 }), assistant("Refunded.")],
  ],
  ...more,
});

/** Fails the conversations that refund 99, and names a turn that does not exist beside the right one. */
export const byAmount = ({ prompt }) => ({
  json: prompt.includes('"amount":99')
    ? { reason: "Paid 99.", problem: "Wrong amount", turns: [2, 7], probability: 0.1, success: false }
    : { reason: "Paid 10.", problem: null, turns: [], probability: 0.9, success: true },
});
