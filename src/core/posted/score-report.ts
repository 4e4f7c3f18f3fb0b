const MOST_LISTED = 100;

/** What became of the scores in a request or an import. */
export interface ScoreReport {
  /** How many outcomes of records were taken from each field. */
  outcomeFields: Record<string, number>;
  /** Fields that hold grades, and so give no outcomes. */
  gradeFields: string[];
  /** Of a table of ids and values: the column of each metric, and the columns that were not taken. */
  columns: Record<string, string>;
  otherColumns: string[];
  /** Scores that came by id, and not on a conversation. */
  stored: number;
  waiting: number;
  /** Scores that were left out of records that are stored. */
  refused: { reason: string; records: number; line: number }[];
}

/** Adds `more` to a report, which is made if there is none yet. */
export function addToReport(report: ScoreReport | undefined, more: Partial<ScoreReport>): ScoreReport {
  const sum = report ?? {
    outcomeFields: {},
    gradeFields: [],
    columns: {},
    otherColumns: [],
    stored: 0,
    waiting: 0,
    refused: [],
  };
  sum.stored += more.stored ?? 0;
  sum.waiting += more.waiting ?? 0;
  if (more.gradeFields) sum.gradeFields = [...new Set([...sum.gradeFields, ...more.gradeFields])].slice(0, MOST_LISTED);
  Object.assign(sum.columns, more.columns);
  if (more.otherColumns) sum.otherColumns = [...new Set([...sum.otherColumns, ...more.otherColumns])];
  for (const [field, count] of Object.entries(more.outcomeFields ?? {})) {
    const known = Object.hasOwn(sum.outcomeFields, field);
    if (known) sum.outcomeFields[field] = (sum.outcomeFields[field] as number) + count;
    else if (Object.keys(sum.outcomeFields).length < MOST_LISTED) sum.outcomeFields[field] = count;
  }
  for (const refusal of more.refused ?? []) {
    const same = sum.refused.find(({ reason }) => reason === refusal.reason);
    if (same) same.records += refusal.records;
    else if (sum.refused.length < MOST_LISTED) sum.refused.push({ ...refusal });
  }
  return sum;
}

const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** What was taken and stored, in sentences that the command line and the Import page share. */
export function describeScores(report: ScoreReport): string[] {
  const { outcomeFields, gradeFields, columns, otherColumns, stored, waiting } = report;
  const aboutGrade = (field: string): string => {
    const effect = Object.hasOwn(outcomeFields, field)
      ? "It came to light late: clear outcome under Settings, Your scores, and import again with --score outcome="
      : `No outcome was taken from it. Keep it with --score NAME=${field}`;
    return `The field ${field} holds numbers other than 0 and 1, so it is a grade. ${effect}.`;
  };
  const taken = Object.entries(columns).map(([id, column]) => (id === column ? id : `${column} (as ${id})`));
  return [
    ...Object.entries(outcomeFields).map(
      ([field, count]) => `Took ${counted(count, "outcome")} from the field ${field}.`,
    ),
    ...gradeFields.map(aboutGrade),
    ...(taken.length > 0 ? [`Columns taken as scores: ${taken.join(", ")}.`] : []),
    ...(otherColumns.length > 0 ? [`Not taken: ${otherColumns.join(", ")}. Name one with --score NAME=COLUMN.`] : []),
    ...(stored > 0 ? [`Stored ${counted(stored, "score")}.`] : []),
    ...(waiting > 0
      ? [`${counted(waiting, "score")} will wait up to 7 days for a conversation or answer that has not come yet.`]
      : []),
  ];
}

export function describeRefused({ refused }: ScoreReport): string[] {
  return refused.map(({ reason, records }) => `Left a score out of ${counted(records, "record")}. ${reason}`);
}
