import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export const KINDS = ["openai-compatible", "anthropic", "google"];

/** An evaluator's reply. */
export const verdict = (score, reason = "As scripted.") => JSON.stringify({ reason, score });

/**
 * A model server on loopback that speaks all three kinds. `script(call)` may be async, and can be replaced later by
 * assigning `model.script`.
 *
 * A call is `{index, kind, model, system, prompt, text, messages, temperature, maxTokens, apiKey, headers, path, body,
 * at}`: `prompt` is the last user message, and `text` all messages joined. The script gives the reply's text, or
 * `{text, json, usage: {input, output} | null, finish: "length", toolCalls: [{name, arguments}], delayMs}`, or a fault:
 * `{status, error, code, headers, body}`, `{hang: true}` or `{drop: true}`. Usage is 100 + 20 unless given.
 *
 * Gives `{url, baseUrl, calls, mostAtOnce, script, connection(more), stop()}`. `models` is what it lists as served.
 */
export async function startModel(script = () => verdict(5), { models = [], port = 0 } = {}) {
  let running = 0;
  const server = createServer(async (request, response) => {
    if (request.method === "GET") return void response.end(JSON.stringify({ data: models.map((id) => ({ id })) }));
    const body = await readText(request).catch(() => undefined);
    if (body === undefined) return;
    const call = { index: model.calls.length, at: Date.now(), ...readCall(request, JSON.parse(body)) };
    model.calls.push(call);
    model.mostAtOnce = Math.max(model.mostAtOnce, ++running);
    const given = await model.script(call);
    const reply = typeof given === "string" ? { text: given } : given;
    if (reply.delayMs) await sleep(reply.delayMs);
    if (reply.hang && !response.destroyed) await once(response, "close");
    running--;
    if (reply.drop || reply.hang) return void response.destroy();
    const { status = 200, headers } = reply;
    const sent = reply.body ?? (status === 200 ? REPLIES[call.kind](withDefaults(reply), call) : errorOf(call, reply));
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(typeof sent === "string" ? sent : JSON.stringify(sent));
  });
  await once(server.listen(port, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const model = {
    url,
    baseUrl: `${url}/v1`,
    calls: [],
    mostAtOnce: 0,
    script,
    /** For the store-free `judge` and `complete`. */
    connection: (more = {}) => ({ baseUrl: model.baseUrl, model: "scripted", ...more }),
    async stop() {
      server.close().closeAllConnections();
    },
  };
  return model;
}

/** Adds `model` to a test server's project, and gives the provider. */
export function addProvider(server, model, fields = {}) {
  const provider = { kind: "openai-compatible", apiKey: "sk-scripted-0123456789", defaultModel: "scripted" };
  const name = `Scripted ${fields.kind ?? ""} ${new URL(model.url).port}`;
  return server.post("/providers", { name, baseUrl: model.baseUrl, ...provider, ...fields });
}

function readCall({ url: path, headers }, body) {
  const kind = path.includes(":generateContent") ? "google" : /\/messages/.test(path) ? "anthropic" : KINDS[0];
  const textOf = (content) => (Array.isArray(content) ? content.map((part) => part.text).join("") : (content ?? ""));
  const lead = textOf(body.system ?? body.systemInstruction?.parts);
  const messages = [
    ...(lead ? [{ role: "system", content: lead }] : []),
    ...(body.messages ?? body.contents ?? []).map(({ role, content, parts }) => ({
      role: role === "model" ? "assistant" : role,
      content: textOf(content ?? parts),
    })),
  ];
  return {
    kind,
    path,
    headers,
    body,
    messages,
    model: body.model ?? decodeURIComponent(/models\/(.*):/.exec(path)?.[1] ?? ""),
    system: messages.find(({ role }) => role === "system")?.content ?? "",
    prompt: messages.findLast(({ role }) => role === "user")?.content ?? "",
    text: messages.map(({ content }) => content).join("\n\n"),
    temperature: body.temperature ?? body.generationConfig?.temperature,
    maxTokens: body.max_tokens ?? body.max_completion_tokens ?? body.generationConfig?.maxOutputTokens,
    apiKey: headers["x-api-key"] ?? headers["x-goog-api-key"] ?? headers.authorization?.replace("Bearer ", ""),
  };
}

function withDefaults({ json, text = JSON.stringify(json) ?? "", usage, finish, toolCalls = [] }) {
  return { text, usage: usage === undefined ? { input: 100, output: 20 } : usage, cut: finish === "length", toolCalls };
}

const REPLIES = {
  "openai-compatible": ({ text, usage, cut, toolCalls }, { model }) => {
    const calls = toolCalls.map(({ name, arguments: given = {} }, index) => ({
      id: `call_${index}`,
      type: "function",
      function: { name, arguments: JSON.stringify(given) },
    }));
    const message = { role: "assistant", content: text, tool_calls: calls.length > 0 ? calls : undefined };
    return {
      id: "chatcmpl-1",
      object: "chat.completion",
      model,
      choices: [{ index: 0, message, finish_reason: cut ? "length" : "stop" }],
      usage: usage
        ? { prompt_tokens: usage.input, completion_tokens: usage.output, total_tokens: usage.input + usage.output }
        : undefined,
    };
  },
  anthropic: ({ text, usage, cut, toolCalls }, { model }) => ({
    id: "msg_1",
    type: "message",
    role: "assistant",
    model,
    content: [
      { type: "text", text },
      ...toolCalls.map(({ name, arguments: input = {} }, index) => ({
        type: "tool_use",
        id: `t${index}`,
        name,
        input,
      })),
    ],
    stop_reason: cut ? "max_tokens" : "end_turn",
    usage: usage ? { input_tokens: usage.input, output_tokens: usage.output } : undefined,
  }),
  google: ({ text, usage, cut, toolCalls }) => {
    const parts = [{ text }, ...toolCalls.map(({ name, arguments: args = {} }) => ({ functionCall: { name, args } }))];
    return {
      candidates: [{ content: { role: "model", parts }, finishReason: cut ? "MAX_TOKENS" : "STOP" }],
      usageMetadata: usage ? { promptTokenCount: usage.input, candidatesTokenCount: usage.output } : undefined,
    };
  },
};

function errorOf({ kind }, { status, error: message = "A scripted fault.", code }) {
  if (kind === "anthropic") return { type: "error", error: { type: code ?? "api_error", message } };
  if (kind === "google") return { error: { code: status, message, status: code ?? "UNKNOWN" } };
  return { error: { message, type: code ?? "error", code: code ?? null } };
}
