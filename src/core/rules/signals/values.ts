import { urlsIn } from "../answer-text.ts";

const MAX_VALUES = 500;
const MIN_LENGTH = 5;
const MAX_LENGTH = 2000;
/** Shorter numbers are mostly amounts, unless a label or `#` says otherwise. */
const MIN_BARE_DIGITS = 7;

/** From the first digit of a word to its end. */
const DIGIT_ONWARDS = /\d[\w-]*/g;
const EMAIL = /(?<![\w.+%-])[\w.+%-]{1,64}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){0,8}\.[a-z]{2,24}\b/gi;
const BARE_HOST = /(?<![\w./@-])www\.[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,8}/gi;

const DATE_OR_RANGE =
  /^(?:\d{4}-\d\d-\d\d(?:T\d\d|$)|\d{1,4}-\d{1,4}(?:-\d{1,4})?$|\d{1,2}-[A-Za-z]{3}-\d{2,4}$|\d\d-\d\d$|\d+Z$)/;
const QUANTITY =
  /^(?:[A-Za-z][a-z]+-)*\d+(?:[-x]\d+|-to-\d+)*(?:(?:-[A-Za-z]+)+|-?(?:[a-z]+|[KMGTP]i?B|[kKMG]?(?:Hz|Wh?|bps)|mAh|[AP]M|[KMBVL]|MP|USD|EUR|GBP|RPM)(?:-[A-Za-z]+)*)?$/;
/** `base64`, `Python3`, `mid-2024`, `x86_64`, `gpt-4o`, `ISO-8601`. */
const TERM =
  /^(?:[A-Z]?[a-z]+-?\d{1,2}[a-z]?(?:-[a-z]+)*|[A-Za-z][a-z]+-(?:19|20)\d\ds?|x86[_-]64|(?:FY|Q[1-4]-?)\d{2,4})$/;
const STANDARD =
  /^(?:iso|iec|ieee|rfc|utf|utc|gmt|sha|aes|rsa|tls|http|gpt|covid|ipv|usd|eur|gbp)-?\d{1,5}[a-z]?(?:-\w{1,8})?$/i;
const LABEL = /(?:#|\b(?:id|order|ticket|case|invoice|reference|code|number|no\.)(?: is)?[\s:*`]{1,6})$/i;
const EXAMPLE =
  /(?:\be\.g\.|\bfor example|\bexample:|\bsuch as|\b(?:looks?|something) like|\bformat(?:ted)?(?: like| as|:)?)[\s,:*`'"“#]{1,6}$/i;
const LABELLED_CAPITALS = /\bID(?: is)?[ :*`"]{1,6}([A-Z]{6,12})(?![\w-])/g;

/** The identifiers, e-mail addresses and URLs in an answer that `wanted` lets through. */
export function valuesIn(answer: string, wanted: (value: string) => boolean): Set<string> {
  const values = new Set<string>();
  let text = answer;
  let looked = 0;
  const take = (value: string, index: number): void => {
    if (value.length > MAX_LENGTH || values.has(value) || ++looked > MAX_VALUES) return;
    if (wanted(value) && !EXAMPLE.test(before(text, index))) values.add(value);
  };
  // Addresses are blanked once taken, so that their parts are not read as identifiers.
  const takeAndBlank = (value: string, index: number): string => {
    take(value, index);
    return " ";
  };

  if (text.includes("://")) {
    let rest = "";
    let position = 0;
    for (const { url, index } of urlsIn(text)) {
      rest += text.slice(position, index) + takeAndBlank(url, index);
      position = index + url.length;
    }
    text = rest + text.slice(position);
  }
  if (text.includes("@")) text = text.replace(EMAIL, takeAndBlank);
  if (text.includes("www.")) text = text.replace(BARE_HOST, takeAndBlank);
  if (text.includes("ID")) for (const { 1: code = "", index } of text.matchAll(LABELLED_CAPITALS)) take(code, index);

  DIGIT_ONWARDS.lastIndex = 0;
  while (looked <= MAX_VALUES && DIGIT_ONWARDS.test(text)) {
    let end = DIGIT_ONWARDS.lastIndex;
    let start = end - 1;
    while (start > 0 && isWordPart(text.charCodeAt(start - 1))) start -= 1;
    while (isJoiner(text.charCodeAt(start))) start += 1;
    while (isJoiner(text.charCodeAt(end - 1))) end -= 1;
    // JSON answers spell a line break as `\n`.
    if (text[start - 1] === "\\") start += text[start] === "u" ? 5 : 1;
    if (end - start < MIN_LENGTH || end - start > MAX_LENGTH) continue;
    const word = text.slice(start, end);
    if (isIdentifier(word, text, start)) take(word, start);
  }
  return values;
}

function isIdentifier(word: string, text: string, start: number): boolean {
  if (/^\d+$/.test(word)) {
    const around = text.charAt(start - 1) + text.slice(start + word.length, start + word.length + 2);
    if (/^[$€£¥.,]|[.,]\d$/.test(around)) return false;
    return (word.length >= MIN_BARE_DIGITS && !word.endsWith("00000")) || LABEL.test(before(text, start));
  }
  if (DATE_OR_RANGE.test(word) || TERM.test(word) || STANDARD.test(word)) return false;
  // A long number is part of a name, as in `order-4821937`.
  return /\d{5}|^[a-z]+-\d{3,}$|^[\d-]+$/.test(word) ? !/^\d+-?[a-z]{1,5}$/.test(word) : !QUANTITY.test(word);
}

function before(text: string, index: number): string {
  return text.slice(Math.max(0, index - 24), index);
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
