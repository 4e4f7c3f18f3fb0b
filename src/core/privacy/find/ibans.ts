import { type Found, scan } from "../masking.ts";

// biome-ignore format: a table reads better in rows.
const COUNTRIES_BY_LENGTH = {
  15: "NO", 16: "BE", 18: "DK FI FK FO GL NL SD", 19: "MK SI", 20: "AT BA EE KZ LT LU MN XK", 21: "CH HR LI LV",
  22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ OM SO TL", 24: "AD CZ ES MD PK RO SA SE SK TN VG",
  25: "LY PT ST", 26: "IS TR", 27: "BI DJ FR GR IT MC MR SM", 28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
  29: "BR EG PS QA UA", 30: "JO KW MU YE", 31: "MT SC", 32: "LC", 33: "RU",
};
const LENGTHS = new Map(
  Object.entries(COUNTRIES_BY_LENGTH).flatMap(([length, countries]) =>
    countries.split(" ").map((country) => [country, Number(length)] as const),
  ),
);
const CANDIDATE = /(?<![A-Za-z\d])[A-Za-z]{2}\d\d(?:(?:[ \u00a0]?[A-Za-z\d]){11,30}|(?:-[A-Z\d]{1,4}){3,8})/g;
const CHARACTER = /[A-Za-z\d]/g;

function passesChecksum(iban: string): boolean {
  let rest = 0;
  for (const character of iban.slice(4) + iban.slice(0, 4)) {
    const value = Number.parseInt(character, 36);
    rest = (rest * (value > 9 ? 100 : 10) + value) % 97;
  }
  return rest === 1;
}

export function findIbans(text: string): Found[] {
  return scan(text, CANDIDATE, ({ 0: spelt, index }) => {
    const length = LENGTHS.get(spelt.slice(0, 2).toUpperCase());
    // The candidate runs on into the words that follow.
    const last = length && [...spelt.matchAll(CHARACTER)][length - 1];
    if (!last || /[A-Za-z\d]/.test(text.charAt(index + last.index + 1))) return undefined;
    const identity = spelt
      .slice(0, last.index + 1)
      .replace(/\W/g, "")
      .toUpperCase();
    return passesChecksum(identity) ? { start: index, end: index + last.index + 1, identity } : undefined;
  });
}
