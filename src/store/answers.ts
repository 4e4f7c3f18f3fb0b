import { type Expression, type SqlBool, sql } from "kysely";
import type { AnswerFilterQuery } from "../api/answers.ts";
import type { Page, PageQuery } from "../api/common.ts";
import { parseAnswerId } from "../core/conversation/answer-id.ts";
import { UserError } from "../core/errors.ts";
import { signalBit } from "../core/rules/registry.ts";
import { timesWithMatches } from "./answer-days.ts";
import { allOf, matchesFilter, type RowFilter, rowFilter } from "./filters.ts";
import { pageOf, readCursor } from "./paging.ts";
import type { Project } from "./projects.ts";
import type { AnswerRow } from "./schema/conversations.ts";
import { contains, containsInAnyCase, isAnyOf, isBefore } from "./sql.ts";
import type { Dialect, Reader } from "./store.ts";

const PREVIEW_LENGTH = 300;

/** In order of number, from `fromNumber` up to `toNumber`. */
export function answersOf(
  { db }: Reader,
  conversationKey: number,
  fromNumber = 1,
  toNumber = 2 ** 31 - 1,
): Promise<AnswerRow[]> {
  return db
    .selectFrom("answers")
    .selectAll()
    .where("conversationKey", "=", conversationKey)
    .where("number", ">=", fromNumber)
    .where("number", "<=", toNumber)
    .orderBy("number")
    .execute();
}

/** All answers of these conversations, each one's in order of number. */
export function answersOfEach({ db, dialect }: Reader, conversationKeys: readonly number[]): Promise<AnswerRow[]> {
  const query = db
    .selectFrom("answers")
    .selectAll()
    .where(isAnyOf(dialect, "conversationKey", conversationKeys));
  return query.orderBy("conversationKey").orderBy("number").execute();
}

export function answersByKey({ db, dialect }: Reader, keys: readonly number[]): Promise<AnswerRow[]> {
  return db
    .selectFrom("answers")
    .selectAll()
    .where(isAnyOf(dialect, "key", keys))
    .execute();
}

function answersInConversation({ db }: Reader, projectKey: number, conversationId: string) {
  return db
    .selectFrom("conversations")
    .innerJoin("answers", "answers.conversationKey", "conversations.key")
    .selectAll("answers")
    .where("conversations.projectKey", "=", projectKey)
    .where("conversations.id", "=", conversationId);
}

/** These three find a personal chat's answers too, which can be rated but must not be shown. */
export async function answerById(reader: Reader, projectKey: number, id: string): Promise<AnswerRow | undefined> {
  const parts = parseAnswerId(id);
  if (!parts) return undefined;
  return answersInConversation(reader, projectKey, parts.conversationId)
    .where("number", "=", parts.number)
    .executeTakeFirst();
}

export function lastAnswerOf(
  reader: Reader,
  projectKey: number,
  conversationId: string,
): Promise<AnswerRow | undefined> {
  return answersInConversation(reader, projectKey, conversationId)
    .orderBy("position", "desc")
    .limit(1)
    .executeTakeFirst();
}

export async function answerByMessageId(
  { db }: Reader,
  projectKey: number,
  messageId: string,
): Promise<AnswerRow | undefined> {
  const rows = await db
    .selectFrom("turns")
    .innerJoin("answers", "answers.key", "turns.answerKey")
    .selectAll("answers")
    .where("turns.projectKey", "=", projectKey)
    .where("turns.messageId", "=", messageId)
    .limit(2)
    .execute();
  if (rows.length > 1)
    throw new UserError("conflict", `id: several answers have the message id ${messageId}. Use the answer's id.`);
  return rows[0];
}

/** The condition that an answer can be shown and fits the query. Text search needs `turns` joined. */
function answerMatches(
  dialect: Dialect,
  project: Project,
  query: AnswerFilterQuery,
  filter: RowFilter,
): Expression<SqlBool> {
  const column = (name: keyof AnswerRow): Expression<unknown> => sql.ref(`answers.${name}`);
  const conditions: Expression<SqlBool>[] = [
    matchesFilter(dialect, filter, "answers", "at"),
    sql`${column("conversationId")} is not null`,
  ];
  const need = (condition: Expression<SqlBool>): unknown => conditions.push(condition);
  for (const name of ["channel", "model", "skill", "rating"] as const) {
    if (query[name] !== undefined) need(sql`${column(name)} = ${query[name]}`);
  }
  if (query.prompt !== undefined) {
    const [key, version] = [column("promptKey"), column("promptVersion")];
    need(sql`(${key} = ${query.prompt} or ${key} || '@' || ${version} = ${query.prompt})`);
  }
  if (query.tool !== undefined) need(contains(dialect, "answers.tools", `[${JSON.stringify(query.tool)},`));
  if (query.low) need(sql`${column("score")} < ${project.settings.reviewThreshold}`);
  if (query.judged !== undefined) {
    const judged = sql`exists (select 1 from scores where "subjectKey" = answers.key and kind = 'grade' and value is not null)`;
    need(query.judged ? sql`${judged}` : sql`not ${judged}`);
  }
  if (query.rule) need(sql`${column(query.rule)} is not null`);
  if (query.failedRule) need(sql`${column(query.failedRule)} < 100`);
  if (query.signal) need(sql`(${column("signals")} & ${sql.lit(signalBit(query.signal))}) > 0`);
  if (query.handoff !== undefined) need(sql`${column("handoff")} is ${sql.raw(query.handoff ? "not null" : "null")}`);
  if (query.low || query.failedRule || query.signal || query.rating || query.handoff) {
    // Implied by each of those, and spelt as in the index answers_notable so that both stores use it.
    need(sql`(answers.score < 100 or answers."rulesScore" < 100 or answers.signals > 0 or answers.rating is not null
      or answers.handoff is not null)`);
  }
  const text = query.q?.trim();
  if (text)
    need(
      sql`(${containsInAnyCase(dialect, "turns.question", text)} or ${containsInAnyCase(dialect, "turns.answer", text)})`,
    );
  return allOf(conditions);
}

export interface AnswerPreview extends AnswerRow {
  question: string;
  answer: string;
  signalsFound: string;
}

/** Newest first, with the start of each text. */
export async function pageOfAnswers(
  reader: Reader,
  project: Project,
  query: AnswerFilterQuery & PageQuery,
  now: number,
): Promise<Page<AnswerPreview>> {
  const start = (column: string): Expression<string> => sql`substr(${sql.ref(column)}, 1, ${sql.lit(PREVIEW_LENGTH)})`;
  let previews = reader.db
    .selectFrom("answers")
    // A left join is never reordered, so the answers' index gives the order and only a page of text is read.
    .leftJoin("turns", "turns.answerKey", "answers.key")
    .selectAll("answers")
    .select([
      sql<string>`${start("turns.question")}`.as("question"),
      sql<string>`${start("turns.answer")}`.as("answer"),
      sql<string>`turns.signals`.as("signalsFound"),
    ])
    .orderBy("answers.at", "desc")
    .orderBy("answers.key", "desc");
  const after = readCursor(query.cursor, [0, 0]);
  if (after) previews = previews.where(isBefore("answers.at", "answers.key", after));

  const filter = rowFilter(project, query, now);
  const time = {
    start: filter.time.start,
    end: Math.min(filter.time.end, Math.trunc(after?.[0] ?? filter.time.end) + 1),
  };
  const rows: AnswerPreview[] = [];
  for (const stretch of await timesWithMatches(reader, { ...filter, time }, query, project.settings.timeZone)) {
    const matches = answerMatches(reader.dialect, project, query, { ...filter, time: stretch });
    rows.push(
      ...(await previews
        .where(matches)
        .limit(query.limit + 1 - rows.length)
        .execute()),
    );
    if (rows.length > query.limit) break;
  }
  return pageOf(rows, query.limit, (row) => [row.at, row.key]);
}
