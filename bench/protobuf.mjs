// The OTLP reader against protobufjs's own decoder, each from the bytes to the same spans.
import assert from "node:assert";
import protobuf from "protobufjs";
import { decodeProtobuf } from "../dist/formats/otlp/protobuf.js";
import { traceRequest } from "./lib/otlp-traffic.mjs";
import { median, quick, report } from "./lib/report.mjs";

const Request = protobuf
  .parse(`syntax = "proto3";
    message Request { repeated Group groups = 1; }
    message Group { Resource resource = 1; repeated Scope scopes = 2; }
    message Resource { repeated Pair attributes = 1; }
    message Scope { repeated Span spans = 2; }
    message Span {
      bytes trace_id = 1; bytes span_id = 2; bytes parent_id = 4; string name = 5;
      fixed64 start = 7; fixed64 end = 8; repeated Pair attributes = 9;
    }
    message Pair { string key = 1; Value value = 2; }
    message List { repeated Value values = 1; }
    message Value { oneof kind { string text = 1; bool flag = 2; int64 integer = 3; double real = 4; List list = 5; } }`)
  .root.lookupType("Request");

const plain = (value) =>
  value.text ?? (value.list?.values.map(plain) || Number(value.integer ?? value.real ?? value.flag));
const hex = (bytes) => (bytes.length > 0 ? bytes.toString("hex") : undefined);
const time = ({ high, low }) => (high * 2 ** 32 + (low >>> 0)) / 1e6;

function attributesOf(pairs) {
  const attributes = {};
  for (const { key, value } of pairs) attributes[key] = plain(value);
  return attributes;
}

function byLibrary(body) {
  const spans = [];
  for (const group of Request.decode(body).groups) {
    const resource = attributesOf(group.resource.attributes);
    for (const scope of group.scopes) {
      for (const { traceId, spanId, parentId, name, start, end, attributes } of scope.spans) {
        spans.push({
          traceId: hex(traceId),
          spanId: hex(spanId),
          parentId: hex(parentId),
          name,
          start: time(start),
          end: time(end),
          attributes: attributesOf(attributes),
          resource,
        });
      }
    }
  }
  return spans;
}

const own = (body) => decodeProtobuf(body, "traces").spans;
const body = Buffer.from(traceRequest(0, 128));
assert.deepEqual(byLibrary(body)[1].attributes, own(body)[1].attributes);

function cpuTime(read) {
  const before = process.cpuUsage();
  for (let round = 0; round < (quick ? 2 : 20); round++) read(body);
  const { user, system } = process.cpuUsage(before);
  return user + system;
}

const ratios = Array.from({ length: 20 }, () => cpuTime(byLibrary) / cpuTime(own)).slice(5);
report("protobufjs's decoder / the reader, CPU time", median(ratios), { unit: "×", note: "requests of 512 spans" });
