import type { Turn } from "../conversation/types.ts";
import { checkQuery } from "./queries/check.ts";
import { findQueries, type Query } from "./queries/find.ts";
import type { RuleResult, RuleSettings, SqlDialect } from "./types.ts";
import { count, excerpt, listed, sentence } from "./wording.ts";

const MAX_QUERIES = 1000;
const NO_QUERY: RuleResult = { score: null, finding: "No tool ran SQL or PromQL." };

/** A promise only where there is a query to parse. */
export function queryValidity(turn: Turn, settings: RuleSettings): RuleResult | Promise<RuleResult> {
  const queries: Query[] = [];
  for (const call of turn.toolCalls) for (const query of findQueries(call, settings.queryTools)) queries.push(query);
  return queries.length === 0 ? NO_QUERY : checkAll(queries, settings.sqlDialect);
}

async function checkAll(queries: Query[], dialect: SqlDialect | null): Promise<RuleResult> {
  let valid = 0;
  const faults: string[] = [];
  const leftOut = new Set(queries.length > MAX_QUERIES ? [`only the first ${MAX_QUERIES} are checked`] : []);
  for (const query of queries.slice(0, MAX_QUERIES)) {
    const verdict = await checkQuery(query, dialect);
    if (verdict.outcome === "valid") valid += 1;
    else if (verdict.outcome === "invalid") faults.push(`"${excerpt(query.text, 60)}" (${verdict.reason})`);
    else leftOut.add(verdict.reason);
  }

  const checked = valid + faults.length;
  const all = count(checked, "query", "queries");
  const parts: string[] = [];
  if (faults.length > 0) parts.push(sentence(`${faults.length} of ${all} did not parse: ${listed(faults, String)}`));
  else if (checked > 0) parts.push(`${valid} of ${all} parsed.`);
  if (leftOut.size > 0) {
    parts.push(`Left out: ${count(queries.length - checked, "query", "queries")} (${[...leftOut].join("; ")}).`);
  }
  return { score: checked === 0 ? null : (100 * valid) / checked, finding: parts.join(" ") };
}
