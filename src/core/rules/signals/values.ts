import { jsonOfAnswer, urlsIn, withoutFences } from "../answer-text.ts";
import type { Likeness } from "./known-forms.ts";
import { followsArticle, isExample, isLabelled } from "./labels.ts";
import { eachWordWithDigit, MAX_VALUE_LENGTH, withAsciiDigits } from "./words.ts";

const MAX_VALUES = 500;
const MIN_LENGTH = 5;
/** Shorter numbers are mostly amounts, unless a label says otherwise. */
const MIN_BARE_DIGITS = 7;

const EMAIL = /(?<![\w.+%-])[\w.+%-]{1,64}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){0,8}\.[a-z]{2,24}\b/gi;
const BARE_HOST = /(?<![\w./@-])www\.[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,8}/gi;

/** An address that only shows what one looks like. */
const PLACEHOLDER =
  /^(?:https?:\/\/)?(?:www\.)?(?:example\.(?:com|org|net)\/?$|localhost\b|127\.0\.0\.1\b|0\.0\.0\.0\b|w3\.org\/\d{4}\/|(?:your|my|votre|mon|tu)-?(?:site|website|domaine?|dominio|server|company|app)\b)|[/@.](?:exemple|ejemplo|exemplo|esempio|beispiel)\.|^(?:your|votre|tu|name|nom|prenom|nombre|firstname|vorname)(?:[._-]\w+)?@|\{/i;

const DATE_OR_RANGE =
  /^(?:\d{4}-\d\d-\d\d(?:T\d\d|$)|\d{1,4}-\d{1,4}(?:-\d{1,4})?$|\d{1,2}-[A-Za-z]{3}-\d{2,4}$|\d\d-\d\d$|\d+Z$)/;
const QUANTITY =
  /^(?:[A-Za-z][a-z]+-)*\d+(?:[-x]\d+|-to-\d+)*(?:(?:-[A-Za-z]+)+|-?(?:[a-z]+|[KMGTP]i?B|[kKMG]?(?:Hz|Wh?|bps)|mAh|[AP]M|[KMBVL]|MP|USD|EUR|GBP|RPM)(?:-[A-Za-z]+)*)?$/;
/** `base64`, `Python3`, `mid-2024`, `x86_64`, `gpt-4o`, `ISO-8601`. */
const TERM =
  /^(?:[A-Z]?[a-z]+-?\d{1,2}[a-z]?(?:-[a-z]+)*|[A-Za-z][a-z]+-(?:19|20)\d\ds?|x86[_-]64|(?:FY|Q[1-4]-?)\d{2,4})$/;
const STANDARD =
  /^(?:iso|iec|ieee|rfc|utf|utc|gmt|sha|aes|rsa|tls|http|gpt|covid|ipv|usd|eur|gbp|cve)-?\d{1,5}[a-z]?(?:-\w{1,8})?$/i;
/** `14h30`, `9h-12h30`, `10am-2pm`, `1h30min`, `3m20s`. */
const TIME = /^(?:\d{1,2}(?:(?:h|min|m|s|uhr|am|pm)\d{0,2}){1,3}-?){1,2}$/i;
/** Forms that no name has: a long run of digits, a UUID, `ORD-1234`, `mia_li_3668`, or `ch_3MqL8e2eZvKY`. */
const UNMISTAKABLE = [
  // What masking puts in a value's place.
  /^[A-Z][A-Z\d_]*_[\da-f]{12}$/,
  /\d{6}|^[A-Za-z]{2,12}[-_]\d{5}|^[\da-f]{8}(?:-[\da-f]{4}){3}-/,
  /^(?:ord|order|inv|tkt|tck|ticket|ref|rma|txn|trk|inc|req|res|bk|po|case|cust|acc|acct|cmd|conf|sku)[-_]?[a-z]?\d{3}/i,
  /^[a-z]+(?:_[a-z]+)+_\d{3,}$|^[a-z]{2,8}_(?=.*[A-Z])[A-Za-z\d]{12,}$|^[A-Z]{2,5}(?:-[A-Z]*\d[A-Z\d]{2,}){2,}$/,
];
const LABELLED_CAPITALS = /\bID(?: is)?[ :*`"]{1,6}([A-Z]{6,12})(?![\w-])/g;
const DRAWING_OR_SCRIPT = /<(svg|style|script)\b[\s\S]*?(?:<\/\1>|$)/g;
/** One word in backticks is how answers show an identifier, so only longer spans are code. */
const CODE_SPAN = /`[^`\n]+`/g;

/** What a conversation knows of a word. */
export interface Context {
  /** A quick look at the latest texts, where most values come from. */
  justSaw(word: string): boolean;
  likenessOf(word: string): Likeness;
}
const NO_CONTEXT: Context = { justSaw: () => false, likenessOf: () => undefined };

/** The identifiers, e-mail addresses and URLs in an answer that `wanted` lets through. */
export function valuesIn(
  answer: string,
  wanted: (value: string) => boolean,
  context: Context = NO_CONTEXT,
): Set<string> {
  const values = new Set<string>();
  let text = withAsciiDigits(proseOf(answer));
  let looked = 0;
  const isNew = (value: string): boolean =>
    value.length <= MAX_VALUE_LENGTH && !values.has(value) && ++looked <= MAX_VALUES && wanted(value);
  // Addresses are blanked once taken, so that their parts are not read as identifiers.
  const takeAndBlank = (value: string, index: number): string => {
    if (isNew(value) && !PLACEHOLDER.test(value) && !isExample(text, index)) values.add(value);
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
  if (text.includes("ID"))
    for (const { 1: code = "", index } of text.matchAll(LABELLED_CAPITALS)) takeAndBlank(code, index);

  eachWordWithDigit(text, (word, start) => {
    if (!mayBeIdentifier(word, text, start)) return true;
    if (context.justSaw(word) || !isIdentifier(word, text, start, context)) return ++looked <= MAX_VALUES;
    if (isNew(word) && !isExample(text, start)) values.add(word);
    return looked <= MAX_VALUES;
  });
  return values;
}

/** The answer without its code and drawings, whose values are the agent's to make up. */
function proseOf(answer: string): string {
  let text = answer;
  if ((text.includes("`") || text.includes("~~~")) && jsonOfAnswer(text) === undefined) {
    text = withoutFences(text).replace(CODE_SPAN, (span) => (/[\s(]/.test(span) ? " " : span));
  }
  return text.includes("<s") ? text.replace(DRAWING_OR_SCRIPT, " ") : text;
}

/** False for amounts, dates, times, quantities and common terms. */
function mayBeIdentifier(word: string, text: string, start: number): boolean {
  if (/^\d+$/.test(word)) {
    const after = text.slice(start + word.length, start + word.length + 2);
    if (/[$€£¥.,]/.test(text.charAt(start - 1)) || /^(?:[.,]\d|\s?[$€£¥%元円원])/.test(after)) return false;
    return word.length >= MIN_LENGTH || !/^(?:19|20)/.test(word);
  }
  if (word.length < MIN_LENGTH || DATE_OR_RANGE.test(word) || TERM.test(word) || STANDARD.test(word)) return false;
  // A long number is part of a name, as in `order-4821937`.
  if (/\d{5}|^[a-z]+-\d{3,}$|^[\d-]+$/.test(word)) return !/^\d+-?[a-z]{1,5}$/.test(word);
  return !QUANTITY.test(word) && !TIME.test(word);
}

/** A name can look like an identifier, so it takes a label, a form that no name has, or one that this agent's ids have. */
function isIdentifier(word: string, text: string, start: number, { likenessOf }: Context): boolean {
  if (/^\d+$/.test(word)) {
    if (isLabelled(word, text, start)) return word.length >= MIN_LENGTH || likenessOf(word) !== undefined;
    return word.length >= MIN_BARE_DIGITS && !word.endsWith("000") && likenessOf(word) !== undefined;
  }
  // `s1mple` and `utf8mb4` are names wherever they stand.
  if (!/[A-Z].*[A-Z\d]|\d.*\d.*\d/.test(word)) return false;
  if (isLabelled(word, text, start)) return true;
  if (text[start - 1] === "#") return false;
  if (UNMISTAKABLE.some((form) => form.test(word))) return true;
  const likeness = likenessOf(word);
  return likeness === "prefix" || (likeness === "pattern" && !followsArticle(text, start));
}
