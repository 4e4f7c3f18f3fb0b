/** Something that Prometheus's parser refuses. */
export class PromqlFault extends Error {}

const SECONDS: Record<string, number> = { y: 31_536_000, w: 604_800, d: 86_400, h: 3600, m: 60, s: 1, ms: 0.001 };
/** Durations are 64-bit counts of nanoseconds. */
export const MAX_DURATION_SECONDS = 2 ** 63 / 1e9;

/** The value of a number or duration, the latter in seconds. */
export function numberOf(literal: string): number {
  const text = literal.replace(/[\s_]/g, "").toLowerCase();
  const sign = text.startsWith("-") ? -1 : 1;
  const digits = text.replace(/^[+-]/, "");
  if (digits === "inf") return sign * Number.POSITIVE_INFINITY;
  if (/[ywdhms]$/.test(digits)) {
    let seconds = 0;
    for (const [, amount, unit = ""] of digits.matchAll(/(\d+)(ms|[ywdhms])/g)) {
      seconds += Number(amount) * (SECONDS[unit] ?? 0);
    }
    if (seconds > MAX_DURATION_SECONDS) throw new PromqlFault(`the duration ${literal} is out of range`);
    return sign * seconds;
  }
  const value = Number(digits);
  if (value === Number.POSITIVE_INFINITY) throw new PromqlFault(`the number ${literal} is out of range`);
  return sign * value;
}

const ESCAPE = /\\(?:([0-3][0-7]{2})|x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|([\s\S]))/g;
const CONTROL: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", "\\": "\\" };

/** The value of a string, whose escapes are Go's. */
export function stringOf(literal: string): string {
  const quote = literal.charAt(0);
  const body = literal.slice(1, -1);
  if (literal.includes("\uFFFD") || !literal.isWellFormed()) throw new PromqlFault("a string is not valid UTF-8");
  if (quote === "`") return body;
  if (!literal.slice(1).replace(ESCAPE, "").endsWith(quote)) throw new PromqlFault("a string is never closed");
  return body.replace(ESCAPE, (whole, octal?: string, byte?: string, short?: string, long?: string, other?: string) => {
    if (other === undefined) {
      const code = Number.parseInt(octal ?? byte ?? short ?? long ?? "", octal ? 8 : 16);
      if (code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
    } else {
      const character = other === quote ? quote : CONTROL[other];
      if (character) return character;
    }
    throw new PromqlFault(`${whole} is not an escape sequence`);
  });
}
