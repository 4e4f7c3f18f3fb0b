export async function exported(api) {
  const lines = (await api.get("/exports/conversations")).trim().split("\n");
  return lines.map((line) => JSON.parse(line));
}

export const valuesOf = (scores) => Object.fromEntries(Object.entries(scores).map(([id, { value }]) => [id, value]));

/** The posted values of each answer that has any. */
export async function scoresOfAnswers(api) {
  const messages = (await exported(api)).flatMap((record) => record.messages);
  return messages.flatMap(({ scores }) => (scores ? valuesOf(scores) : []));
}
