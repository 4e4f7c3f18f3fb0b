import { type Found, scan } from "../masking.ts";

/** Unbroken or grouped as on a card, and no part of a word, a fraction or a longer id. */
const CANDIDATE =
  /(?<![A-Za-z\d]|\d[.-])[2-6]\d{3}(?:\d{10,15}|([ \u00a0-])(?:\d{6}\1\d{4,5}|\d{4}\1\d{4}\1\d{3,4}(\1\d{3})?))(?![A-Za-z\d]|[.-]\d)/g;
/** The schemes' prefixes and lengths. One number in ten passes Luhn's check, timestamps and bar codes among them. */
const ISSUED = /^(?:4\d{15}(?:\d{3})?|5\d{15}|2[2-7]\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:35|6\d)\d{14}(?:\d{3})?)$/;

function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let place = 0; place < digits.length; place++) {
    const value = Number(digits[digits.length - 1 - place]) * (1 + (place % 2));
    sum += value > 9 ? value - 9 : value;
  }
  return sum % 10 === 0;
}

export function findCards(text: string): Found[] {
  return scan(text, CANDIDATE, ({ 0: whole, 2: fifthGroup, index }) => {
    // A fifth group is more often the security code.
    for (const spelt of fifthGroup ? [whole.slice(0, -fifthGroup.length), whole] : [whole]) {
      const identity = spelt.replace(/\D/g, "");
      if (ISSUED.test(identity) && passesLuhn(identity)) return { start: index, end: index + spelt.length, identity };
    }
    return undefined;
  });
}
