import { DAY_MS } from "../../dist/core/days.js";
import { seededRandom } from "../../dist/core/stats/random.js";
import { createApp } from "../../dist/server/compose.js";
import { readConfig } from "../../dist/services/config.js";
import { ingest } from "../../dist/services/ingest/ingest.js";
import { insertProject, updateSettings } from "../../dist/store/projects.js";
import { NO_PROJECT } from "../../dist/store/store.js";
import { environment } from "./server.mjs";

export const DAYS = 90;
const AGENTS = 100;
const TURNS = 5;
const INTENTS = ["refund", "delivery", "invoice", "account", "product", "complaint", "other", "setup"];

/**
 * One conversation of five turns. Each of 100 agents has two models, three skills, three tools, a source and a prompt
 * whose version changes every 30 days; there are two environments, three channels and eight intents.
 */
function conversation(number, startedAt, day, random) {
  const below = (limit) => Math.floor(random() * limit);
  const agent = below(AGENTS);
  const prompt = { key: `prompt-${agent}`, version: String(1 + Math.floor((day + agent) / 30)) };
  const model = `model-${(agent + below(2)) % 6}`;
  const skill = { name: `skill-${(agent + below(3)) % 20}` };
  const messages = [];
  for (let turn = 0; turn < TURNS; turn++) {
    messages.push({ role: "user", content: `Question ${turn} about case ${number}` });
    if (random() < 0.4) {
      const content = random() < 0.08 ? "Error: not found" : "Found.";
      messages.push({
        role: "assistant",
        content: "",
        toolCalls: [{ id: "c", name: `tool-${(agent + below(3)) % 30}` }],
      });
      messages.push({ role: "tool", toolCallId: "c", content });
    }
    const rating = random() > 0.05 ? undefined : random() < 0.8 ? "helpful" : "not_helpful";
    const usage = { inputTokens: 500 + below(900), outputTokens: below(200), cachedInputTokens: 0 };
    const content = random() < 0.01 ? "" : `Reply ${turn}.`;
    messages.push({ role: "assistant", content, model, prompt, skill, usage, latencyMs: 400 + below(2000), rating });
  }
  return {
    id: `chat-${number}`,
    agent: `agent-${agent}`,
    environment: random() < 0.9 ? "production" : "staging",
    channel: ["web", "slack", "email"][below(3)],
    source: agent % 10 === 0 ? "automation" : agent % 10 === 1 && random() < 0.3 ? "personal_chat" : "team_chat",
    metadata: { intent: INTENTS[below(INTENTS.length)] },
    startedAt,
    messages,
  };
}

/**
 * Fills the project `default` with so many answers over the last 90 days, through the product's own ingest.
 * `afterBatch(app, project, conversations, random)` can add what judges would have found.
 */
export async function fillStore(location, answers, afterBatch) {
  const app = await createApp(readConfig(environment(location)));
  const project = await app.store.write(NO_PROJECT, async (tx) => {
    const made = await insertProject(tx, { id: "default", name: "default", demo: false, createdAt: Date.now() });
    await updateSettings(tx, made.key, { metadataKeys: ["intent"] });
    return made;
  });
  const random = seededRandom(5);
  const total = answers / TURNS;
  const start = Date.now() - (DAYS - 1) * DAY_MS;
  for (let first = 0; first < total; first += 500) {
    const batch = Array.from({ length: Math.min(500, total - first) }, (_, index) => {
      const day = ((first + index) / total) * (DAYS - 1);
      return conversation(first + index, start + Math.floor(day * DAY_MS), day, random);
    });
    await ingest(app, project.key, batch, { quiet: true });
    await afterBatch?.(app, project, batch, random);
    if (process.stderr.isTTY) process.stderr.write(`\rFilling the store: ${Math.floor((100 * first) / total)}%\r`);
  }
  await app.store.close();
}
