import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parse } from "yaml";
import { ROOT } from "../../support/cli.ts";
import { EXPECTED, requestsOf } from "../../support/otlp.ts";
import { workbookParts, zipped } from "../../support/workbook.ts";
import { mutateBytes, mutateJson, mutateText } from "./mutate.ts";
import { CHATS, JAEGER, LANGFUSE, REPLIES, SHEETS, TABLES } from "./samples.ts";

const SUITE = readFileSync(join(ROOT, "examples/suite.yaml"), "utf8");
const captured = (encoding) => Object.keys(EXPECTED.captures).flatMap((capture) => requestsOf(capture, encoding));
const PROTOBUF = captured("pb");
const OTLP_JSON = captured("json").map(({ path, body }) => ({ path, value: JSON.parse(body) }));

const damaged = (dice, text) => (dice.chance(0.75) ? mutateText(dice, text) : mutateBytes(dice, text));
const oddJson = (dice, value) =>
  dice.chance(0.8) ? mutateJson(dice, value) : damaged(dice, JSON.stringify(value, null, dice.pick([0, 1])));

/** Now and then as UTF-16, or gzipped and perhaps damaged after that. */
function asFile(dice, body) {
  if (dice.chance(0.9)) return { reader: "file", body };
  const forms = [Buffer.from(`\ufeff${body}`, "utf16le"), gzipSync(body), mutateBytes(dice, gzipSync(body))];
  // How much of a damaged gzip is saved depends on its chunks, so it comes in one, as it does to the server.
  return { reader: "file", body: dice.pick(forms), chunkSize: undefined };
}

function oddWorkbook(dice) {
  const parts = workbookParts(SHEETS);
  if (dice.chance(0.25)) return mutateBytes(dice, zipped(parts));
  const name = dice.chance(0.7) ? "xl/1.xml" : dice.pick(Object.keys(parts));
  return zipped({ ...parts, [name]: mutateText(dice, parts[name], /(?<=>)[^<]+|(?<==")[^"]+/g) });
}

/** For each format, what makes an input: `{reader, body}`, and for OTLP the `path` to send it to. */
export const INPUTS = {
  "chat logs": (dice) => {
    const records = Array.from({ length: dice.pick([1, 1, 2]) }, () => oddJson(dice, dice.pick(CHATS)));
    return asFile(dice, Buffer.concat(records.flatMap((record) => [Buffer.from(record), Buffer.from("\n")])));
  },
  tables: (dice) => asFile(dice, damaged(dice, dice.pick(TABLES))),
  xlsx: (dice) => ({ reader: "file", body: oddWorkbook(dice) }),
  "OTLP protobuf": (dice) => {
    const { path, body } = dice.pick(PROTOBUF);
    return { reader: "protobuf", path, body: mutateBytes(dice, body) };
  },
  "OTLP JSON": (dice) => {
    const { path, value } = dice.pick(OTLP_JSON);
    return { reader: "file", path, body: oddJson(dice, value) };
  },
  Jaeger: (dice) => asFile(dice, oddJson(dice, JAEGER)),
  Langfuse: (dice) => asFile(dice, oddJson(dice, LANGFUSE)),
  "suite files": (dice) => ({
    reader: "suite",
    body: dice.chance(0.5) ? damaged(dice, SUITE) : mutateJson(dice, parse(SUITE)),
  }),
  "judge replies": (dice) => ({ reader: "reply", body: damaged(dice, dice.pick(REPLIES)) }),
};
