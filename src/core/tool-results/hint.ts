import type { Recogniser } from "./recogniser.ts";

type Hint = NonNullable<Recogniser["hint"]>;

const QUOTE = 34;
const SPACE = 32;

/** The last three characters before `end` as one number, in which letter case does not count. */
function endingAt(text: string, end: number): number {
  return (
    ((text.charCodeAt(end - 3) & 31) << 10) | ((text.charCodeAt(end - 2) & 31) << 5) | (text.charCodeAt(end - 1) & 31)
  );
}

/**
 * Gives a test of whether JSON holds any of these members, at any depth, without parsing it. One pattern for all the
 * names took half as long as parsing, so each name's ending picks the pattern to try.
 */
export function hintFinder(hints: readonly Hint[]): (json: string) => boolean {
  const sources = new Map<number, string[]>();
  for (const { names, value = "" } of hints) {
    for (const name of names) {
      const ending = endingAt(`"${name}`, name.length + 1);
      const source = `(?<="${[...name].join("[_ -]?")}" ?:)\\s*(?:${value})`;
      sources.set(ending, [...(sources.get(ending) ?? []), source]);
    }
  }
  const patterns = [...sources.values()].map((each) => new RegExp(each.join("|"), "iy"));
  const places = new Uint8Array(1 << 15);
  for (const [index, ending] of [...sources.keys()].entries()) places[ending] = index + 1;

  return (json) => {
    for (let colon = json.indexOf(":"); colon >= 0; colon = json.indexOf(":", colon + 1)) {
      const end = json.charCodeAt(colon - 1) === SPACE ? colon - 2 : colon - 1;
      const place = json.charCodeAt(end) === QUOTE ? places[endingAt(json, end)] : 0;
      const pattern = place ? patterns[place - 1] : undefined;
      if (!pattern) continue;
      pattern.lastIndex = colon + 1;
      if (pattern.test(json)) return true;
    }
    return false;
  };
}
