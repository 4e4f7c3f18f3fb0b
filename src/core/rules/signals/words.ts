/** From the first digit of a word to its end. */
const DIGIT_ONWARDS = /\d[\w-]*/g;
const MIN_LENGTH = 4;
export const MAX_VALUE_LENGTH = 2000;

/** Visits each word of `text` that holds a digit, until `visit` returns false. Hyphens and underscores join a word. */
export function eachWordWithDigit(text: string, visit: (word: string, start: number) => boolean): void {
  for (let from = 0; ; ) {
    DIGIT_ONWARDS.lastIndex = from;
    if (!DIGIT_ONWARDS.test(text)) return;
    from = DIGIT_ONWARDS.lastIndex;
    let end = from;
    let start = end - 1;
    while (start > 0 && isWordPart(text.charCodeAt(start - 1))) start -= 1;
    while (isJoiner(text.charCodeAt(start))) start += 1;
    while (isJoiner(text.charCodeAt(end - 1))) end -= 1;
    // JSON spells a line break as `\n`.
    if (text[start - 1] === "\\") start += text[start] === "u" ? 5 : 1;
    if (end - start >= MIN_LENGTH && end - start <= MAX_VALUE_LENGTH && !visit(text.slice(start, end), start)) return;
  }
}

/** Arabic, Persian, Devanagari, Bengali, Thai and full-width digits. */
const OTHER_DIGITS = /[٠-٩۰-۹०-९০-৯๐-๙０-９]/g;
const ZEROS = [0xff10, 0xe50, 0x9e6, 0x966, 0x6f0, 0x660];

export function withAsciiDigits(text: string): string {
  return text.replace(OTHER_DIGITS, (digit) => {
    const code = digit.charCodeAt(0);
    return String(code - (ZEROS.find((zero) => zero <= code) ?? code));
  });
}

function isJoiner(code: number): boolean {
  return code === 45 || code === 95;
}

export function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

export function isLetterOrDigit(code: number): boolean {
  return isDigit(code) || ((code | 32) >= 97 && (code | 32) <= 122);
}

function isWordPart(code: number): boolean {
  return isLetterOrDigit(code) || isJoiner(code);
}
