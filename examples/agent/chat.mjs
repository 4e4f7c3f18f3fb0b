// One conversation with the agent, recorded, rated and read back. Usage: node examples/agent/chat.mjs [QUESTION...]
import { randomUUID } from "node:crypto";
import { answer, marksheet } from "./agent.mjs";
import { ABOUT_MODEL } from "./model.mjs";

const given = process.argv.slice(2);
const questions = given.length > 0 ? given : ["Where is order 1042?", "Please refund it."];
const conversationId = `example-${randomUUID()}`;
const history = [];
console.log(ABOUT_MODEL);

for (const question of questions) {
  history.push({ role: "user", content: question });
  const turn = await answer(history, conversationId);
  history.push({ role: "assistant", content: turn.answer });
  console.log(`\nUser:  ${question}\nAgent: ${turn.answer}`);
  // In a product, this is the user's thumb.
  marksheet.rate(turn.id, turn.toolCalls.some((call) => call.error) ? "not_helpful" : "helpful");
}

const { sent } = await marksheet.flush({ timeoutMs: 5000 });
const stored = sent > 0 ? await marksheet.getConversation(conversationId) : null;
if (stored) console.log(`\nScores of ${stored.id}: ${stored.turns.map(({ score }) => Math.round(score)).join(", ")}`);
else process.exitCode = 1;
