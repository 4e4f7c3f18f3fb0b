const MAX_LISTED = 3;

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

/** The start of `text` on one line, short enough for a finding. */
export function excerpt(text: string, length = 80): string {
  const start = text.trimStart();
  const line = start.slice(0, length).replace(/\s+/g, " ").trimEnd().toWellFormed().replaceAll("\0", "");
  return start.length > length ? `${line}…` : line;
}

/** The first few of `items`, and how many more there are. */
export function listed<T>(items: readonly T[], describe: (item: T) => string): string {
  const shown = items.slice(0, MAX_LISTED).map(describe).join("; ");
  return items.length > MAX_LISTED ? `${shown}; and ${items.length - MAX_LISTED} more` : shown;
}

export function sentence(text: string): string {
  return /[.!?…]$/.test(text) ? text : `${text}.`;
}
