const MOST_LISTED = 100;

/** What became of the scores that records carried. */
export interface RecordScores {
  outcomeFields: Record<string, number>;
  waiting: number;
  refused: { reason: string; records: number; line: number }[];
}

/** Adds `more` to the report on a request or a whole import. */
export function sumRecordScores(report: RecordScores | undefined, more: RecordScores): RecordScores {
  const sum = report ?? { outcomeFields: {}, waiting: 0, refused: [] };
  sum.waiting += more.waiting;
  for (const [field, count] of Object.entries(more.outcomeFields)) {
    const known = Object.hasOwn(sum.outcomeFields, field);
    if (known) sum.outcomeFields[field] = (sum.outcomeFields[field] as number) + count;
    else if (Object.keys(sum.outcomeFields).length < MOST_LISTED) sum.outcomeFields[field] = count;
  }
  for (const refusal of more.refused) {
    const same = sum.refused.find(({ reason }) => reason === refusal.reason);
    if (same) same.records += refusal.records;
    else if (sum.refused.length < MOST_LISTED) sum.refused.push({ ...refusal });
  }
  return sum;
}
