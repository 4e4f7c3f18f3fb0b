import { SOURCES, STATUSES } from "../../core/conversation/types.ts";
import { UserError } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import { speakerOf, unwrapMessage } from "../chat/roles.ts";
import type { RowScores } from "../scores/rows.ts";
import { asText, defined, type Fields, isAbsent, plainWord, readName, wrongValue } from "../values.ts";
import { amountOf, documentsOf, isBlank, speechOf, unpacked } from "./cells.ts";
import type { Field } from "./column-names.ts";
import type { Dates } from "./dates.ts";
import type { Layout } from "./layout.ts";
import type { RatingScale } from "./ratings.ts";

export interface TableRow {
  layout: Layout;
  cells: readonly unknown[];
  line: number;
  bytes: number;
  sheet?: string;
  /** The row as it was written, if it is a message in a chat shape. */
  message?: Fields;
}

/** What one row adds to a conversation, in the fields of the native record. */
export interface Piece {
  session?: string;
  id?: string;
  order?: number;
  time?: number;
  /** The time without any zone that the user gave. */
  asWritten?: number;
  system?: string;
  messages: Fields[];
  fields: Fields;
  /** The other columns. */
  extras: Fields;
  scored?: RowScores;
}

/** Keys that describe one message of a log, not its conversation. */
const MESSAGE_KEY =
  /^(type|name|author|(parent)?uuid|(is)?error|success|outcome|captured|kind|provider|requestor|(tooluse|call)id|arguments|output|result|refusal|usage\..*|message\..*)$/;

const ROLES = "a role such as user, assistant, system or tool";

export function cellOf({ layout, cells }: TableRow, field: Field): unknown {
  const at = layout.columns[field];
  return at === undefined ? undefined : cells[at];
}

/** A row of totals, units or notes, in a table of questions and answers. */
export function isFiller(row: TableRow): boolean {
  if (row.layout.kind !== "pair" || !isAbsent(cellOf(row, "answer"))) return false;
  return /^((grand )?totals?:?|sum:?)?$/i.test(asText(cellOf(row, "question")));
}

/** Throws a UserError that names the column. */
export function readPiece(row: TableRow, time: string | number | undefined, dates: Dates, scale: RatingScale): Piece {
  const { kind, names, columns, others } = row.layout;
  const nameOf = (field: Field): string => names[columns[field] ?? -1] ?? field;
  const extras: Fields = Object.create(null);
  for (const at of others) {
    const name = names[at] as string;
    if (!isAbsent(row.cells[at]) && !(row.message && MESSAGE_KEY.test(plainWord(name)))) extras[name] = row.cells[at];
  }
  const given = (field: Field): unknown => (isBlank(cellOf(row, field)) ? undefined : cellOf(row, field));
  const name = (field: Field): string | undefined => readName(given(field), nameOf(field));
  /** A column with a usual name may mean something else, such as a `source` that is a web site. It is then metadata. */
  const ifItFits = <T>(field: Field, read: (cell: unknown) => T | undefined): T | undefined => {
    const cell = given(field);
    const value = cell === undefined ? undefined : read(cell);
    if (cell !== undefined && value === undefined) extras[nameOf(field)] = cell;
    return value;
  };
  const oneOf = (choices: readonly string[]) => (cell: unknown) =>
    choices.find((choice) => plainWord(choice) === plainWord(asText(cell)));

  const when = dates.read(time, nameOf(columns.time === undefined ? "date" : "time"));
  const agent = isRecord(given("agent")) ? given("agent") : name("agent");
  const [inputTokens, outputTokens] = (["inputTokens", "outputTokens"] as const).map((field) =>
    ifItFits(field, (cell) => amountOf(cell, true)),
  );
  const said: Fields = defined({
    agent,
    model: name("model"),
    status: row.message ? undefined : ifItFits("status", oneOf(STATUSES)),
    latencyMs: ifItFits("latencyMs", (cell) => amountOf(cell, false)),
    usage: (inputTokens ?? outputTokens) === undefined ? undefined : { inputTokens, outputTokens },
    documents: documentsOf(cellOf(row, "context")),
  });
  const rating = ifItFits("rating", (cell) => scale.read(cell));
  const fields = defined({
    agent,
    environment: name("environment"),
    channel: name("channel"),
    source: ifItFits("source", oneOf(SOURCES)),
    userId: name("user"),
    teamId: name("team"),
    automationId: name("automation"),
    incidentId: name("incident"),
    url: given("url"),
    ended: ifItFits("ended", oneOf(["true", "false", "1", "0"])),
    metadata: ifItFits("metadata", (cell) => [unpacked(cell)].find(isRecord)),
  });
  const common = {
    ...said,
    rating,
    timestamp: when.time === undefined ? undefined : new Date(when.time).toISOString(),
  };
  const messages = kind === "pair" ? pairOf(row, common) : kind === "message" ? [messageOf(row, common)] : listOf(row);
  const system = given("system") === undefined ? undefined : asText(given("system"));
  const order = amountOf(given("order"), true);
  return { session: name("session"), id: name("id"), order, ...when, system, messages, fields, extras };
}

function pairOf(row: TableRow, common: Fields): Fields[] {
  const [question, answer] = [speechOf(cellOf(row, "question"), "user"), speechOf(cellOf(row, "answer"), "assistant")];
  // An empty question still parts its answer from the one before.
  return [
    { role: "user", content: question, timestamp: common.timestamp },
    { role: "assistant", content: answer, ...common },
  ];
}

function messageOf(row: TableRow, common: Fields): Fields {
  if (row.message) {
    const replyId = isRecord(row.message.message) ? row.message.message.id : undefined;
    const rated = row.layout.columns.rating === undefined ? {} : { rating: common.rating };
    return { ...unwrapMessage(row.message), ...defined(common), ...rated, replyId };
  }
  const role = asText(cellOf(row, "role"));
  if (!speakerOf({ role })) {
    throw wrongValue(
      `The column ${JSON.stringify(row.layout.names[row.layout.columns.role ?? -1])}`,
      ROLES,
      role || null,
    );
  }
  const given = (field: Field): unknown => (isBlank(cellOf(row, field)) ? undefined : unpacked(cellOf(row, field)));
  const tools = { toolCalls: given("toolCalls"), toolCallId: given("toolCallId"), name: given("tool") };
  return { role, content: asText(cellOf(row, "content")), ...tools, ...common };
}

function listOf(row: TableRow): Fields[] {
  const list = unpacked(cellOf(row, "messages"));
  if (Array.isArray(list) && list.every(isRecord)) return list;
  const column = JSON.stringify(row.layout.names[row.layout.columns.messages ?? -1]);
  throw new UserError("invalid", `The column ${column} must hold a list of messages in JSON.`);
}
