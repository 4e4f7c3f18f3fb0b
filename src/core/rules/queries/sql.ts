import { SQL_DIALECTS, type SqlDialect } from "../types.ts";
import { checkWithPolyglot } from "./polyglot.ts";
import { clickhouseFault, usesClickhouseSyntax } from "./sql-clickhouse.ts";
import { invalid, TOO_COMPLEX, VALID, type Verdict } from "./verdict.ts";

const NO_COLUMNS = /^\s*select(?:\s+distinct)?(?:\s+from\s+\w|[\s;]*$)/i;

/** With no dialect, a query is valid if any dialect accepts it. */
export async function checkSql(sql: string, dialect: SqlDialect | null): Promise<Verdict> {
  if (dialect) return checkIn(dialect, sql);
  const verdict = await checkPostgres(sql);
  if (verdict.outcome !== "invalid") return verdict;
  for (const other of SQL_DIALECTS) {
    // The ClickHouse parser forgives so much that it would hide other dialects' mistakes.
    if (other === "postgresql" || (other === "clickhouse" && !usesClickhouseSyntax(sql))) continue;
    const second = await checkIn(other, sql);
    if (second.outcome !== "invalid") return second;
  }
  return verdict;
}

async function checkIn(dialect: SqlDialect, sql: string): Promise<Verdict> {
  if (dialect === "postgresql") return checkPostgres(sql);
  // PostgreSQL alone allows this.
  if (NO_COLUMNS.test(sql)) return invalid("SELECT names no column");
  const fault = dialect === "clickhouse" ? clickhouseFault(sql) : undefined;
  return fault ? invalid(fault) : checkWithPolyglot(sql, dialect);
}

async function checkPostgres(sql: string): Promise<Verdict> {
  const { parse, SqlError } = await import("libpg-query");
  try {
    return (await parse(sql)).stmts?.length ? VALID : invalid("it holds no statement");
  } catch (error) {
    // The library replaces its own instance after a crash.
    const refused = error instanceof SqlError && !/^(?:stack depth|memory exhausted)/.test(error.message);
    return refused ? invalid(error.message) : TOO_COMPLEX;
  }
}
