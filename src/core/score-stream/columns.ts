export const SCORES_TABLE = "_agent_score_traces";
export const SCORES_ALIAS = "scores";
export const CONVERSATION_SCORES_TABLE = "conversation_scores";

export type ColumnType = "text" | "real" | "integer";

export interface StreamColumn {
  name: string;
  type: ColumnType;
  description: string;
  /** Set on the column of a declared metadata key. */
  metadataKey?: string;
}

const RULE = "0–1 on a rules row; null where the rule did not apply.";

const SHARED = {
  timestamp: ["text", "UTC, as in 2026-01-31T09:30:00.000Z."],
  agent: ["text", "The agent that answered."],
  environment: ["text", "As sent."],
  channel: ["text", "As sent."],
  source: ["text", "team_chat, personal_chat, automation or incident_rca."],
  chat_id: ["text", "The conversation's id; null in a personal chat, and once erased."],
  weight: ["real", "1 / the chance of being judged."],
} as const;

export const SCORE_COLUMNS = {
  timestamp: SHARED.timestamp,
  agent: SHARED.agent,
  environment: SHARED.environment,
  channel: SHARED.channel,
  target_kind: ["text", "chat_answer or incident_rca."],
  target_id: ["text", "The message id or the incident id, else the answer's id; null in a personal chat."],
  source: SHARED.source,
  scorer: ["text", "rules, or the evaluator's id."],
  scorer_kind: ["text", "rules or evaluator."],
  score: ["real", "0–1."],
  samples: ["integer", "How many scorings the score is the mean of."],
  weight: SHARED.weight,
  tool_success: ["real", RULE],
  evidence: ["real", RULE],
  query_validity: ["real", RULE],
  answer_format: ["real", RULE],
  completion: ["real", RULE],
  feedback: ["real", RULE],
  reason: ["text", "The evaluator's reason."],
  evaluator_model: ["text", "The model that judged."],
  chat_id: SHARED.chat_id,
  team_id: ["text", "As sent."],
  automation_id: ["text", "As sent."],
  user_id: ["text", "Null in a personal chat, and once erased."],
  prompt_template_id: ["text", "The id of the answer's prompt."],
  prompt_version: ["text", "Its version."],
  prompt_key: ["text", "Its key."],
  provider_id: ["text", "The provider that the answer named."],
  model: ["text", "The model that answered."],
  skill: ["text", "The skill that the answer used."],
  skill_version: ["text", "Its version."],
} as const;

export const CONVERSATION_SCORE_COLUMNS = {
  timestamp: ["text", "The conversation's start, in UTC."],
  agent: ["text", "The conversation's own agent."],
  agents: ["text", "A JSON list of all that took part."],
  environment: SHARED.environment,
  channel: SHARED.channel,
  source: SHARED.source,
  chat_id: SHARED.chat_id,
  pipeline: ["text", "quality, hallucination, guardrails, knowledge or context."],
  score: ["real", "0–1; null for knowledge where nothing was retrieved."],
  flagged: ["integer", "1 or 0."],
  measures: ["text", "JSON: read one with measures ->> 'faithfulness'."],
  weight: SHARED.weight,
  reason: ["text", "The judge's reason."],
  evaluator_model: ["text", "The model that judged."],
} as const;

export type StreamTable = typeof SCORES_TABLE | typeof CONVERSATION_SCORES_TABLE;

/** A table's columns, with one for each declared metadata key. A key that has a built-in column's name gets a prefix. */
export function streamColumns(table: StreamTable, metadataKeys: readonly string[]): StreamColumn[] {
  const builtIn: Record<string, readonly [ColumnType, string]> =
    table === SCORES_TABLE ? SCORE_COLUMNS : CONVERSATION_SCORE_COLUMNS;
  const columns: StreamColumn[] = Object.entries(builtIn).map(([name, [type, description]]) => ({
    name,
    type,
    description,
  }));
  for (const metadataKey of metadataKeys) {
    let name = metadataKey;
    while (columns.some((column) => column.name.toLowerCase() === name.toLowerCase())) name = `metadata_${name}`;
    columns.push({ name, type: "text", description: `The metadata key ${metadataKey}.`, metadataKey });
  }
  return columns;
}
