export function cutMark(count: number, things: string): string {
  return `[… ${count} ${things} left out …]`;
}

/** At most `limit` characters of `text`: its start and its end, with a mark between. The mark itself always stays. */
export function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const kept = Math.max(0, Math.floor(limit) - cutMark(text.length, "characters").length - 2);
  const tail = Math.floor(kept / 3);
  const mark = cutMark(text.length - kept, "characters");
  return `${text.slice(0, kept - tail)}\n${mark}\n${text.slice(text.length - tail)}`.toWellFormed();
}

/** The greatest length to which the longest texts must be cut so that all fit in `limit`; infinite if they do fit. */
export function fairLength(lengths: readonly number[], limit: number): number {
  let room = limit;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(room / (lengths.length - index));
    if (length > share) return Math.max(0, share);
    room -= length;
  }
  return Number.POSITIVE_INFINITY;
}

/** Cuts the longest of `texts` until together they fit in `limit` characters. Short ones stay whole. */
export function cutAll(texts: readonly string[], limit: number): string[] {
  const length = fairLength(
    texts.map((text) => text.length),
    limit,
  );
  return texts.map((text) => cut(text, length));
}
