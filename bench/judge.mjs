/** How fast the evaluators' queue drains, with a 100 ms provider and 32 calls at a time, while ingest goes on. */
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { quick, report } from "./lib/report.mjs";
import { newLocation, startServer } from "./lib/server.mjs";

const CALL_MS = 100;
const AT_A_TIME = 32;
const QUEUED = quick ? 1000 : 6000;
const INGESTED_A_SECOND = 500;
const BATCH = 50;

const REPLY = JSON.stringify({
  choices: [{ message: { content: '{"reason": "It answers the question.", "score": 5}' }, finish_reason: "stop" }],
  usage: { prompt_tokens: 500, completion_tokens: 20 },
});

let next = 0;
const conversations = (count, source) => ({
  conversations: Array.from({ length: count }, () => ({
    id: `c${next++}`,
    source,
    messages: [
      { role: "user", content: `Where is order ${next}?` },
      { role: "assistant", content: `Order ${next} has shipped, and should arrive on Friday.` },
    ],
  })),
});

async function drain(name, dailyTokenBudget) {
  const ends = [];
  const provider = createServer((request, response) => {
    request.resume();
    setTimeout(() => {
      ends.push(performance.now());
      response.end(REPLY);
    }, CALL_MS);
  });
  await once(provider.listen(0, "127.0.0.1"), "listening");
  const location = await newLocation();
  const server = await startServer(location);
  try {
    const baseUrl = `http://127.0.0.1:${provider.address().port}/v1`;
    await server.api("POST", "/providers", {
      name: "P",
      kind: "openai-compatible",
      baseUrl,
      defaultModel: "m",
      concurrency: AT_A_TIME,
    });
    await server.api("PATCH", "/settings", { dailyTokenBudget });
    await server.api("POST", "/evaluators", {
      name: "E",
      rubric: "Is it right?",
      sources: ["team_chat"],
      samplePercent: 100,
    });
    for (let sent = 0; sent < QUEUED; sent += 500)
      await server.api("POST", "/conversations", conversations(500, "team_chat"));

    // The evaluator leaves this source alone, so the queue has an end.
    const [start, before] = [performance.now(), ends.length];
    let ingested = 0;
    while (ends.length < QUEUED) {
      await server.api("POST", "/conversations", conversations(BATCH, "automation"));
      ingested += BATCH;
      await sleep(Math.max(0, start + (1000 * ingested) / INGESTED_A_SECOND - performance.now()));
    }
    const seconds = (ends.at(-1) - start) / 1000;
    const share = (QUEUED - before) / seconds / ((AT_A_TIME * 1000) / CALL_MS);
    const note = `${QUEUED - before} calls, ${Math.round(ingested / seconds)} conversations/s coming in`;
    report(`judge queue / ideal rate, ${name}`, 100 * share, { unit: "%", atLeast: 85, note });
  } finally {
    await server.stop();
    await location.remove();
    provider.close();
  }
}

await drain("no budget", 0);
await drain("with a budget", 1e9);
