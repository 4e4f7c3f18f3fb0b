export const EXAMPLES = [
  {
    title: "Rules score by day",
    sql: `SELECT date(timestamp) AS day, avg(score) AS value
FROM scores
WHERE scorer_kind = 'rules'
GROUP BY day
ORDER BY day`,
  },
  {
    title: "Evaluators’ mean",
    sql: `SELECT avg(score) AS value FROM "_agent_score_traces" WHERE scorer_kind = 'evaluator'`,
  },
  {
    title: "Evaluators’ weighted mean by agent",
    sql: `SELECT agent, sum(score * weight) / sum(weight) AS value, count(*) AS scores
FROM scores
WHERE scorer_kind = 'evaluator'
GROUP BY agent
ORDER BY value`,
  },
  {
    title: "Tool success by prompt version",
    sql: `SELECT prompt_key || '@' || prompt_version AS prompt, avg(tool_success) AS value, count(*) AS answers
FROM scores
WHERE tool_success IS NOT NULL AND prompt_key IS NOT NULL
GROUP BY prompt
ORDER BY value`,
  },
  {
    title: "The lowest scores, with reasons",
    sql: `SELECT timestamp, agent, chat_id, score, reason
FROM scores
WHERE scorer_kind = 'evaluator'
ORDER BY score, timestamp DESC
LIMIT 50`,
  },
  {
    title: "Flagged share by pipeline",
    sql: `SELECT pipeline, avg(flagged) AS value, count(*) AS conversations
FROM conversation_scores
GROUP BY pipeline
ORDER BY value DESC`,
  },
  {
    title: "Success rate by prompt version",
    sql: `SELECT prompt_key || '@' || prompt_version AS prompt, avg(value) AS value, count(*) AS conversations
FROM metric_scores
WHERE metric = 'outcome'
GROUP BY prompt
ORDER BY value`,
  },
  {
    title: "Cost, tokens and latency by model",
    sql: `SELECT model, sum(cost) AS value, sum(tokens) AS tokens, avg(latency) AS latency
FROM answer_metrics
GROUP BY model
ORDER BY value DESC`,
  },
  {
    title: "Failure rate by tool",
    sql: `SELECT tool, avg(failed) AS value, count(*) AS calls
FROM tool_calls
GROUP BY tool
ORDER BY value DESC`,
  },
] as const;
