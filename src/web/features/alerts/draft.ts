import type { Alert } from "../../../api/alerts.ts";
import { type AlertMetric, type Definition, define } from "../../../core/alerts/rule.ts";

const EXAMPLE_SQL = `SELECT avg(score) AS value FROM scores WHERE scorer_kind = 'evaluator'`;

export function definitionIn(alert: Alert): Definition {
  const { metric, pipeline, sql, agent, environment, windowMinutes, everyMinutes, delayMinutes } = alert;
  const { condition, minSamples, consecutive } = alert;
  return {
    metric,
    pipeline,
    sql,
    agent,
    environment,
    windowMinutes,
    everyMinutes,
    delayMinutes,
    condition,
    minSamples,
    consecutive,
  };
}

/** A metric's usual rule, for the agent, environment and window that were already chosen. */
export function usualRule(metric: AlertMetric, idleMinutes: number, kept: Partial<Definition> = {}): Definition {
  const { agent, environment, windowMinutes, sql } = kept;
  return define(
    {
      ...{ metric, windowMinutes, ...(metric !== "budget" && { agent, environment }) },
      pipeline: metric === "pipeline" ? "quality" : null,
      sql: metric === "sql" ? (sql ?? EXAMPLE_SQL) : null,
    },
    idleMinutes,
  );
}
