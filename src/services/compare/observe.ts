import { splitTurns } from "../../core/conversation/turns.ts";
import { type Conversation, DEFAULT_NAME } from "../../core/conversation/types.ts";
import { UserError } from "../../core/errors.ts";
import { scoreTurns } from "../../core/rules/score.ts";
import { DEFAULT_RULE_SETTINGS } from "../../core/rules/types.ts";
import type { Observation } from "../../core/stats/paired.ts";
import type { ByteSource } from "../../formats/bytes.ts";
import { readConversations } from "../../formats/read.ts";
import { isBlank, numberOf, pathsIn, valueAt } from "../../formats/scores/fields.ts";
import type { FileRejection } from "../read-files.ts";
import type { Side, TestCase } from "./read-side.ts";

export const RULES_METRIC = "rules";
const MAX_RECORDS = 1_000_000;
const MOST_SUGGESTED = 12;

export interface Fields {
  pairBy: readonly string[];
  metric: string;
}

export interface Observed {
  observations: Observation[];
  /** How many records were left out for lack of each field. */
  missing: Record<string, number>;
}

/** A conversation or a case. A field is looked for in each of its `views` in turn. */
interface Entry {
  place: string;
  views: unknown[];
}

async function rulesScore({
  messages,
  source = "team_chat",
  agent = DEFAULT_NAME,
  facts,
}: Conversation): Promise<number | null> {
  const { opening, turns } = splitTurns(messages);
  const results = await scoreTurns(turns, { source, agent, opening, facts }, () => DEFAULT_RULE_SETTINGS);
  const scores = results.flatMap(({ score }) => score ?? []);
  return scores.length > 0 ? scores.reduce((sum, score) => sum + score) / scores.length : null;
}

async function* conversationsIn(
  file: string,
  bytes: ByteSource,
  metric: string,
  onRejection: (rejection: FileRejection) => void,
): AsyncGenerator<Entry> {
  for await (const batch of readConversations(bytes, { fileName: file, keepRecords: true })) {
    for (const rejection of batch.rejected) onRejection({ file, ...rejection });
    for (const [index, conversation] of batch.conversations.entries()) {
      const { id, messages: _messages, ...read } = conversation;
      const scored = metric === RULES_METRIC ? { [RULES_METRIC]: await rulesScore(conversation) } : {};
      const views = [
        scored,
        batch.records?.get(conversation),
        read.metadata,
        batch.named[index] ? { id, ...read } : read,
      ];
      yield { place: `${file}:${batch.lines[index]}`, views };
    }
  }
}

function caseEntry(file: string, each: TestCase): Entry {
  // A fault of the agent or the judge is no outcome.
  const verdict = each.verdict === "error" ? null : each.verdict;
  return { place: `${file}, case ${each.name}`, views: [{ passed: verdict, ...each, verdict }] };
}

function lacking(file: string, field: string, { metric }: Fields, first: Entry): UserError {
  if (field === metric && metric === RULES_METRIC)
    return new UserError("invalid", `${file}: no answer has a rules score.`);
  const fits = (value: unknown): boolean => field !== metric || numberOf(value) !== undefined;
  const paths = new Set(first.views.slice(0, 3).flatMap((view) => pathsIn(view, fits)));
  const choices = paths.size > 0 ? ` The first has ${[...paths].slice(0, MOST_SUGGESTED).join(", ")}.` : "";
  const option = field === metric ? "--metric" : "--pair-by";
  return new UserError(
    "invalid",
    `${file}: no record has a value for ${field}. Name another field with ${option}.${choices}`,
  );
}

/** Each record's key and value. A record that lacks either is counted, and one with an unusable value is refused. */
export async function observe(
  side: Side,
  fields: Fields,
  onRejection: (rejection: FileRejection) => void,
): Promise<Observed> {
  const { file } = side;
  const { pairBy, metric } = fields;
  const names = [...pairBy, metric];
  const entries = side.cases
    ? side.cases.map((each) => caseEntry(file, each))
    : conversationsIn(file, side.bytes, metric, onRejection);
  const observations: Observation[] = [];
  const missing = new Map<string, number>();
  let first: Entry | undefined;
  for await (const entry of entries) {
    first ??= entry;
    const values = names.map((name) => entry.views.map((view) => valueAt(view, name)).find((each) => !isBlank(each)));
    const absent = names[values.indexOf(undefined)];
    if (absent !== undefined) {
      missing.set(absent, (missing.get(absent) ?? 0) + 1);
      continue;
    }
    const refuse = (index: number, kind: string): UserError =>
      new UserError(
        "invalid",
        `${entry.place}: ${names[index]} is not ${kind}: ${JSON.stringify(values[index]).slice(0, 80)}`,
      );
    const value = numberOf(values.at(-1));
    if (value === undefined) throw refuse(pairBy.length, "a number or a yes or no");
    const nested = values.findIndex((each) => typeof each === "object");
    if (nested >= 0) throw refuse(nested, "a single value");
    const parts = values.slice(0, -1).map(String);
    if (observations.push({ key: parts.length > 1 ? JSON.stringify(parts) : parts.join(), value }) > MAX_RECORDS) {
      throw new UserError("too_large", `${file}: at most ${MAX_RECORDS.toLocaleString("en")} records can be compared.`);
    }
  }
  if (!first)
    throw new UserError("invalid", `${file} holds no ${side.cases ? "case" : "conversation, and is no test run"}.`);
  if (observations.length === 0) throw lacking(file, [...missing.keys()][0] ?? metric, fields, first);
  return { observations, missing: Object.fromEntries(missing) };
}
