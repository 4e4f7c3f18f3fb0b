import { type Expression, type SqlBool, sql } from "kysely";
import {
  type CONVERSATION_SCORE_COLUMNS,
  type SCORE_COLUMNS,
  SCORES_TABLE,
  type StreamColumn,
  type StreamTable,
} from "../core/score-stream/columns.ts";
import { allOf, matchesFilter, type RowFilter } from "./filters.ts";
import type { Dialect, Reader } from "./store.ts";

const ANSWER_ID = `r."conversationId" || ':' || r.number`;
const REASON = `(select reason from score_notes n where n."subjectKey" = e."subjectKey" and n.metric = e.metric)`;
const COPIED = {
  timestamp: "r.at",
  agent: "r.agent",
  environment: "r.environment",
  channel: "r.channel",
  source: "r.source",
};

const RULES_ROW: Record<keyof typeof SCORE_COLUMNS, string> = {
  ...COPIED,
  target_kind: "case when r.source = 'incident_rca' then 'incident_rca' else 'chat_answer' end",
  target_id: `coalesce(case when r.source = 'incident_rca' then r."incidentId" end, r."messageId", ${ANSWER_ID})`,
  scorer: "'rules'",
  scorer_kind: "'rules'",
  score: `r."rulesScore" / 100`,
  samples: "1",
  weight: "1",
  tool_success: `r."toolSuccess" / 100`,
  evidence: "r.evidence / 100",
  query_validity: `r."queryValidity" / 100`,
  answer_format: `r."answerFormat" / 100`,
  completion: "r.completion / 100",
  feedback: "r.feedback / 100",
  reason: "null",
  evaluator_model: "null",
  chat_id: `r."conversationId"`,
  team_id: `r."teamId"`,
  automation_id: `r."automationId"`,
  user_id: `r."userId"`,
  prompt_template_id: `r."promptId"`,
  prompt_version: `r."promptVersion"`,
  prompt_key: `r."promptKey"`,
  provider_id: "r.provider",
  model: "r.model",
  skill: "r.skill",
  skill_version: `r."skillVersion"`,
};

const EVALUATOR_ROW: typeof RULES_ROW = {
  ...RULES_ROW,
  ...{
    tool_success: "null",
    evidence: "null",
    query_validity: "null",
    answer_format: "null",
    completion: "null",
    feedback: "null",
  },
  scorer: `e.metric`,
  scorer_kind: "'evaluator'",
  score: "e.value / 100",
  samples: "e.samples",
  weight: "e.weight",
  reason: REASON,
  evaluator_model: "e.model",
};

const PIPELINE_ROW: Record<Exclude<keyof typeof CONVERSATION_SCORE_COLUMNS, "measures">, string> = {
  ...COPIED,
  agents: "r.agents",
  chat_id: `r."conversationId"`,
  pipeline: "substr(e.metric, length('pipeline.') + 1)",
  score: "e.value",
  flagged: "case when e.flags > 0 then 1 else 0 end",
  weight: "1 / e.chance",
  reason: REASON,
  evaluator_model: "e.model",
};

interface Source {
  /** The table that is paged through, by its time and this key. */
  table: string;
  key: string;
  /** Each kind of row that it gives. */
  parts: { values: Record<string, string>; join: string; where: string }[];
}

const ANSWERS: Source = {
  table: "answers",
  key: "key",
  parts: [
    { values: RULES_ROW, join: "", where: `r."rulesScore" is not null` },
    // A cross join fixes the order of the tables on SQLite.
    {
      values: EVALUATOR_ROW,
      join: "cross join scores e",
      where: `e."subjectKey" = r.key and e.kind = 'grade' and e.value is not null`,
    },
  ],
};
const PIPELINES: Source = {
  table: "scored_conversations",
  key: "key",
  parts: [
    {
      values: PIPELINE_ROW,
      join: "cross join scores e",
      where: `e."subjectKey" = r.key and e.kind = 'pipeline' and e.detail is not null`,
    },
  ],
};

const sourceOf = (table: StreamTable): Source => (table === SCORES_TABLE ? ANSWERS : PIPELINES);

function columnValue(
  dialect: Dialect,
  values: Record<string, string>,
  { name, metadataKey }: StreamColumn,
): Expression<unknown> {
  if (metadataKey === undefined && name === "measures")
    return sql`${sql.raw(dialect === "sqlite" ? "e.detail" : "e.detail::json")} ->> 'measures'`;
  if (metadataKey === undefined) return sql.raw(values[name] ?? "null");
  // PostgreSQL refuses to read JSON that spells a NUL.
  return dialect === "sqlite"
    ? sql`nullif(r.tags, '') ->> ${`$."${metadataKey}"`}`
    : sql`replace(nullif(r.tags, ''), ${"\\u0000"}, ${"\\ufffd"})::json ->> ${metadataKey}::text`;
}

/** True where the table has more than `limit` rows in the filter, not counting those of evaluators. */
export async function streamExceeds(
  { db, dialect }: Reader,
  table: StreamTable,
  filter: RowFilter,
  limit: number,
): Promise<boolean> {
  const from = sql.table(sourceOf(table).table);
  const query = sql`select 1 from ${from} r where ${matchesFilter(dialect, filter, "r", "at")} limit 1 offset ${limit}`;
  return (await query.execute(db)).rows.length > 0;
}

export interface StreamPage {
  count: number;
  /** A JSON list of rows, each a list of the columns' values, with `timestamp` in milliseconds. */
  json: string;
}

/** A table's rows, a page at a time from the oldest. The store writes the JSON, so that no row passes through this thread. */
export async function* streamPages(
  { db, dialect }: Reader,
  table: StreamTable,
  columns: readonly StreamColumn[],
  filter: RowFilter,
  rowsPerPage = 10_000,
): AsyncGenerator<StreamPage> {
  const source = sourceOf(table);
  const [from, key] = [sql.table(source.table), sql.ref(`r.${source.key}`)];
  type Position = { at: number; key: number };
  const within = (after?: Position, until?: Position): Expression<SqlBool> => {
    const time = { start: after?.at ?? filter.time.start, end: until ? until.at + 1 : filter.time.end };
    return allOf([
      matchesFilter(dialect, { ...filter, time }, "r", "at"),
      ...(after ? [sql<SqlBool>`(r.at, ${key}) > (${after.at}, ${after.key})`] : []),
      ...(until ? [sql<SqlBool>`(r.at, ${key}) <= (${until.at}, ${until.key})`] : []),
    ]);
  };

  let after: Position | undefined;
  do {
    const boundary = sql<Position>`select r.at, ${key} as key from ${from} r where ${within(after)}
      order by r.at, ${key} limit 1 offset ${rowsPerPage}`;
    const [until] = (await boundary.execute(db)).rows;
    const pages = source.parts.map(({ values, join, where }) => {
      const row = sql.join(columns.map((column) => columnValue(dialect, values, column)));
      const json =
        dialect === "sqlite"
          ? sql`json_group_array(json_array(${row}))`
          : sql`json_agg(json_build_array(${row}))::text`;
      const query = sql<StreamPage>`select count(*) as count, ${json} as json from ${from} r ${sql.raw(join)}
        where ${within(after, until)} and ${sql.raw(where)}`;
      return query.execute(db);
    });
    for (const { rows } of await Promise.all(pages)) if (rows[0]?.count) yield rows[0];
    after = until;
  } while (after);
}
