import type { Rule, Subject } from "./definition.ts";
import { findQueries, type Query } from "./queries/find.ts";
import type { RuleResult } from "./types.ts";
import { count, excerpt, listed, sentence } from "./wording.ts";

const MAX_QUERIES = 1000;
const NO_QUERY: RuleResult = { score: null, finding: "No tool ran SQL or PromQL." };

export const QUERY_VALIDITY: Rule<"queryValidity"> = {
  key: "queryValidity",
  bit: 2,
  name: "Query validity",
  appliesTo: "answers whose tools ran SQL or PromQL",
  description: "The share of queries that parse.",
  whyNone: {
    short: "no tool ran SQL or PromQL",
    full: "No tool ran SQL or PromQL. If one does, name it under the agent’s query tools in Settings.",
  },
  check: queryValidity,
};

function queryValidity(subject: Subject): RuleResult | Promise<RuleResult> {
  const { turn, settings } = subject;
  const queries: Query[] = [];
  for (const call of turn.toolCalls) for (const query of findQueries(call, settings.queryTools)) queries.push(query);
  return queries.length === 0 ? NO_QUERY : checkAll(queries, subject);
}

async function checkAll(queries: Query[], { settings, parsers }: Subject): Promise<RuleResult> {
  let valid = 0;
  const faults: string[] = [];
  const leftOut = new Set(queries.length > MAX_QUERIES ? [`only the first ${MAX_QUERIES} are checked`] : []);
  for (const query of queries.slice(0, MAX_QUERIES)) {
    const verdict = await parsers.checkQuery(query, settings.sqlDialect);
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
