/** One reply of a judge. An unreadable one has no score or reason. */
export interface Scoring {
  score: number | null;
  reason: string | null;
  rawReply: string;
}

export function readScorings(replies: string | null): Scoring[] {
  return replies === null ? [] : (JSON.parse(replies) as Scoring[]);
}
