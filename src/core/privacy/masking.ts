/** What can be masked besides a project's own patterns, each with a switch in the setting `masking`. */
export const MASKED_KINDS = ["emails", "phones", "cards", "ibans", "apiKeys"] as const;
export type MaskedKind = (typeof MASKED_KINDS)[number];

export type MaskingSettings = Record<MaskedKind, boolean> & { patterns: string[] };

export const MAX_MASKING_PATTERNS = 20;
/** Of all a project's patterns together. Lower than for one pattern elsewhere, since these read all that comes in. */
export const MAX_MASKING_INSTRUCTIONS = 1000;

export const masksAnything = (settings: MaskingSettings): boolean =>
  settings.patterns.length > 0 || MASKED_KINDS.some((kind) => settings[kind]);

/** A value to mask. Spellings of one value, as of a number with and without spaces, share their `identity`. */
export interface Found {
  start: number;
  end: number;
  identity: string;
}

/** Finds the values of one kind, in time linear in the text. `known` holds the identities found earlier. */
export type Finder = (text: string, known: ReadonlySet<string>) => Found[];

const LABEL_REACH = 48;

/** Where a word such as "phone" would stand that says what the value at `index` is. */
export const textBefore = (text: string, index: number): string => text.slice(Math.max(0, index - LABEL_REACH), index);

/** What `accept` makes of a global pattern's matches. A refused one may hide the start of a good one. */
export function scan(text: string, pattern: RegExp, accept: (match: RegExpExecArray) => Found | undefined): Found[] {
  const found: Found[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const value = accept(match);
    if (value) found.push(value);
    pattern.lastIndex = value?.end ?? match.index + 1;
  }
  return found;
}
