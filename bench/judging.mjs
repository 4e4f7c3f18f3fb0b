// How fast the queue of judge calls drains while conversations keep arriving, against the most that the provider allows.
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { median, quick, report } from "./lib/report.mjs";
import { newLocation, startServer } from "./lib/server.mjs";

const CALL_MS = 100;
const AT_A_TIME = 32;
const IDEAL = (AT_A_TIME * 1000) / CALL_MS;
const [WARM_UP_S, MEASURED_S] = quick ? [2, 4] : [4, 20];
/** Live traffic: conversations of two answers, ten requests a second. All their answers join the queue. */
const LIVE_PER_SECOND = 100;
/** The share of answers that score low, and so are taken twice and come to review. */
const LOW_SHARE = 0.1;

function conversation(number) {
  const order = JSON.stringify({ order: number, status: "shipped", notes: "Left at the depot. ".repeat(40) });
  const call = { id: "c1", type: "function", function: { name: "get_order", arguments: `{"id":${number}}` } };
  const low = number % (1 / LOW_SHARE / 2) === 0;
  return {
    id: `chat-${number}`,
    messages: [
      { role: "user", content: `Where is order ${number}?` },
      { role: "assistant", content: null, tool_calls: [call] },
      { role: "tool", tool_call_id: "c1", content: order },
      { role: "assistant", content: "It has shipped, and waits at the depot." },
      { role: "user", content: "When can I fetch it?" },
      { role: "assistant", content: low ? "No idea." : "Any day from tomorrow." },
    ],
  };
}

async function startProvider() {
  const provider = { calls: 0 };
  const server = createServer(async (request, response) => {
    const [chunks] = await Promise.all([request.toArray().catch(() => []), sleep(CALL_MS)]);
    const content = JSON.stringify({ reason: "Scripted.", score: Buffer.concat(chunks).includes("No idea.") ? 2 : 5 });
    const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
    provider.calls += 1;
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices, usage: { prompt_tokens: 900, completion_tokens: 20 } }));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(provider, { baseUrl: `http://127.0.0.1:${server.address().port}/v1` });
}

async function measure(label, settings) {
  const [location, provider] = [await newLocation(), await startProvider()];
  const server = await startServer(location);
  try {
    const { baseUrl } = provider;
    const fields = { name: "Bench", kind: "openai-compatible", baseUrl, defaultModel: "m", concurrency: AT_A_TIME };
    await server.api("POST", "/providers", fields);
    await server.api("PATCH", "/settings", settings);
    await server.api("POST", "/evaluators", { name: "Quality", samplePercent: 100 });
    let next = 0;
    const send = (count) =>
      server.api(
        "POST",
        "/conversations",
        Array.from({ length: count }, () => conversation(next++)),
      );
    while (next * 2 < IDEAL * (WARM_UP_S + MEASURED_S)) await send(200);

    const requests = [];
    const timed = async (start = performance.now()) => send(LIVE_PER_SECOND / 10).then(() => performance.now() - start);
    const live = setInterval(() => requests.push(timed()), 100);
    const mark = async () => ({
      stored: (await server.api("GET", "/overview")).evaluatorCount,
      calls: provider.calls,
      at: performance.now(),
    });
    await sleep(WARM_UP_S * 1000);
    const from = await mark();
    await sleep(MEASURED_S * 1000);
    const to = await mark();
    clearInterval(live);
    const latencies = await Promise.all(requests);

    const perSecond = (count) => ((to[count] - from[count]) * 1000) / (to.at - from.at);
    const note = `${Math.round(perSecond("calls"))} calls/s of ${IDEAL}, ${Math.round(perSecond("stored"))} scores stored/s`;
    report(`judge calls / ideal, ${label}`, (100 * perSecond("calls")) / IDEAL, { unit: "%", atLeast: 85, note });
    report("  ingest request meanwhile, median", median(latencies), {
      unit: "ms",
      note: `${LIVE_PER_SECOND} conversations/s`,
    });
  } finally {
    await server.stop();
    await location.remove();
  }
}

await measure("no budget", {});
await measure("with a budget", { dailyTokenBudget: 1e9 });
