import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { ADMIN_KEY } from "./server.ts";

export const FIXTURES = new URL("../fixtures/otlp/", import.meta.url);
export const EXPECTED = JSON.parse(readFileSync(new URL("expected.json", FIXTURES), "utf8"));

/** A capture's requests in one encoding ("json" or "pb"), in the order in which they came. */
export function requestsOf(capture, encoding) {
  const read = (file) => readFileSync(new URL(`${capture}/${file}`, FIXTURES));
  const listed = JSON.parse(read("requests.json").toString());
  const sent = listed.filter(({ file }) => file.endsWith(`.${encoding}`));
  // Some libraries send protobuf alone, and their JSON is a conversion.
  const requests = sent.length > 0 || encoding === "pb" ? sent : listed;
  return requests.map(({ file, path, headers }) => ({
    path,
    body: read(file.replace(/\w+$/, encoding)),
    type: encoding === "pb" ? "application/x-protobuf" : "application/json",
    gzip: headers["content-encoding"] === "gzip",
  }));
}

export function post(url, { path = "/v1/traces", body, type = "application/json", gzip = false }, key = ADMIN_KEY) {
  const bytes = typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body);
  const authorization = path.startsWith("/api/public") ? `Basic ${btoa(`pk-any:${key}`)}` : `Bearer ${key}`;
  return fetch(url + path, {
    method: "POST",
    headers: { authorization, "content-type": type, ...(gzip && { "content-encoding": "gzip" }) },
    body: gzip ? gzipSync(bytes) : bytes,
  });
}

const START = Date.now() - 600_000;
const hex = (number, length) => number.toString(16).padStart(length, "0");
export const traceId = (number) => hex(number, 32);

/** A span in the product's own shape. Ids are small numbers, and times are milliseconds into the test. */
export function span(trace, id, parent, attributes = {}, { start = id * 10, end = start + 5, ...more } = {}) {
  return {
    traceId: traceId(trace),
    spanId: hex(id, 16),
    parentId: parent ? hex(parent, 16) : undefined,
    name: "span",
    start: START + trace * 1000 + start,
    end: START + trace * 1000 + end,
    attributes,
    resource: { "service.name": "shop" },
    ...more,
  };
}

const keyValues = (attributes) =>
  Object.entries(attributes).flatMap(([key, value]) => {
    if (value === undefined) return [];
    return { key, value: typeof value === "number" ? { intValue: value } : { stringValue: value } };
  });

/** An OTLP JSON request. */
export const exportOf = (spans) => ({
  resourceSpans: spans.map(({ traceId, spanId, parentId, name, start, end, attributes, resource, error }) => ({
    resource: { attributes: keyValues(resource) },
    scopeSpans: [
      {
        spans: [
          {
            ...{ traceId, spanId, name, parentSpanId: parentId, attributes: keyValues(attributes) },
            ...{ startTimeUnixNano: `${start}000000`, endTimeUnixNano: `${end}000000` },
            status: error === undefined ? {} : { code: 2, message: error },
          },
        ],
      },
    ],
  })),
});

export const user = (content) => ({ role: "user", parts: [{ type: "text", content }] });
export const says = (content) => ({ role: "assistant", parts: [{ type: "text", content }] });
export const calls = (id, name = "lookup") => ({
  role: "assistant",
  parts: [{ type: "tool_call", id, name, arguments: { id } }],
});
export const returns = (id, response) => ({ role: "tool", parts: [{ type: "tool_call_response", id, response }] });

/** The attributes of a model call by the GenAI conventions. */
export const chat = (input, output, more = {}) => ({
  "gen_ai.operation.name": "chat",
  "gen_ai.request.model": "small",
  "gen_ai.input.messages": input && JSON.stringify(input),
  "gen_ai.output.messages": output && JSON.stringify([output]),
  "gen_ai.usage.input_tokens": 10,
  "gen_ai.usage.output_tokens": 1,
  ...more,
});
