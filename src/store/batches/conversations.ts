import { type RawBuilder, sql } from "kysely";
import { batchesBySize } from "../../core/batches/by-size.ts";
import { isAnyOf } from "../sql.ts";
import type { Reader } from "../store.ts";

/** What a turn's score row and decoded objects weigh beside its text, so that many tiny turns fill a batch too. */
const TURN_OVERHEAD_BYTES = 2048;
/** Each is about 50 ms of work, so that live ingest gets in between. */
const TURNS_PER_WRITE = 400;
const BYTES_PER_WRITE = 2 * 1024 * 1024;

/** Both stores take `octet_length` from a value's header, without reading the value. */
export const bytesOf = (columns: readonly string[]): RawBuilder<number> =>
  sql`(${sql.join(
    columns.map((column) => sql`cast(coalesce(octet_length(${sql.ref(column)}), 0) as bigint)`),
    sql` + `,
  )})`;

const TURN_BYTES = sql`${sql.lit(TURN_OVERHEAD_BYTES)} + ${bytesOf(
  ["fingerprint", "question", "answer", "signals", "findings", "messages"].map((column) => `turns.${column}`),
)}`;

type Keyed = { key: number };
const keysOf = (rows: readonly Keyed[]): number[] => rows.map(({ key }) => key);

async function cut<Row extends Keyed>(
  { db }: Reader,
  rows: readonly Row[],
  sizes: RawBuilder<unknown>,
  limit: number | undefined,
): Promise<Row[][]> {
  if (rows.length <= 1) return rows.map((row) => [row]);
  const measured = (await sizes.execute(db)).rows as { key: number; bytes: number }[];
  const bytes = new Map(measured.map((row) => [row.key, row.bytes]));
  return [...batchesBySize(rows, ({ key }) => bytes.get(key) ?? 0, limit)];
}

/**
 * Cuts conversations, in order, into batches that are safe to load with all their turns. It reads no text, so list the
 * conversations without theirs, and load one batch at a time.
 */
export function conversationBatches<Row extends Keyed>(
  reader: Reader,
  conversations: readonly Row[],
  limit?: number,
): Promise<Row[][]> {
  const sizes = sql`select key, ${bytesOf(["details", "opening", "trailing"])} + (
      select cast(coalesce(sum(${TURN_BYTES}), 0) as bigint) from answers join turns on turns."answerKey" = answers.key
      where answers."conversationKey" = conversations.key) as bytes
    from conversations where ${isAnyOf(reader.dialect, "key", keysOf(conversations))}`;
  return cut(reader, conversations, sizes, limit);
}

/** As many of the first conversations as one write should change, and at least one. */
export async function firstForOneWrite<Row extends Keyed & { turnCount: number }>(
  reader: Reader,
  conversations: readonly Row[],
): Promise<Row[]> {
  const [few = []] = batchesBySize(conversations, ({ turnCount }) => 1 + turnCount, TURNS_PER_WRITE);
  return (await conversationBatches(reader, few, BYTES_PER_WRITE))[0] ?? [];
}

/** Like `conversationBatches`, for answers whose turns are to be loaded. */
export function answerBatches<Row extends Keyed>(
  reader: Reader,
  answers: readonly Row[],
  limit?: number,
): Promise<Row[][]> {
  const sizes = sql`select "answerKey" as key, ${TURN_BYTES} as bytes
    from turns where ${isAnyOf(reader.dialect, "answerKey", keysOf(answers))}`;
  return cut(reader, answers, sizes, limit);
}
