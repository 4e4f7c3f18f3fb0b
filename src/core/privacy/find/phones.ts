import { type Found, scan, textBefore } from "../masking.ts";

/** 7 to 15 digits with a phone number's punctuation, and no part of a word, an amount, a time or a longer id. */
const CANDIDATE =
  /(?<![\w#$€£¥+]|\d[.:/-]|[A-Z]-)(\+|%2B|\\u002[Bb])?\(?\d(?:(?:\)?[ \u00a0./-]?\(?| [/-] )\d){6,14}(?![\w%]|[.:/-]\d)/g;
const NORTH_AMERICAN =
  /^(?:1[ .-]?)?(?:\(\d{3}\)[ -]?\d{3}[ .-]?|\d{3}([.-])\d{3}\1|[2-9]\d\d [2-9]\d\d[ -])\d{4}(?!\S)/;
/** With a trunk or international prefix, and in groups. */
const NATIONAL = /^\(?0(?:[1-9]\d{0,3}|0[1-9]\d{0,2})\)?(?:(?:[ ./-]| [/-] )\d{2,8}){1,5}$/;
const DATE = /(?<![\d./-])(?:(?:19|20)\d\d([./-])[01]?\d\1[0-3]?\d|[0-3]?\d([./-])[0-3]?\d\2(?:\d\d){1,2})(?![\d./])/;
/** A fraction, an IP address, a range of months or times, or a round amount. */
const OTHER_NUMBER =
  /^\d+\.\d+$|^\d{1,3}(?:\.\d{1,3}){3}$|^\d\d[./-]\d{4} ?- ?\d\d[./-]\d{4}$|^0\d{3} ?- ?\d{4}\b|0 ?000 ?000$/;
const PHONE_LABEL =
  /(?:(?<![a-z])(?:tele|cell|mobile|home|work|contact)?phone|(?<![a-z])(?:tel|telefon|mobile|cell|fax|whatsapp|msisdn|(?:call|text|reach) (?:me|us) (?:at|on)))s?(?:[ _-]?(?:numbers?|no|is|at|on))*[\s"'`*:=.#\\]{0,8}$/i;
const ID_LABEL =
  /(?<![a-z])(?:order|invoice|ticket|case|tracking|reference|ref|sku|isbn|serial|id)(?:[ _-]?(?:number|no|is))*[\s"'`*:=.\\]{0,8}$/i;
/** Countries whose numbers have one length, which tells a number from the figures that follow it. */
const FIXED_LENGTH = /^(?:[17]\d{10}|(?:3[134]|4[18]|61)[1-9]\d{8}|(?:44|91|52|90)[1-9]\d{9})/;
const COUNTRY_CODE = /^(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})/;

const digitsOf = (text: string): string => text.replace("(0)", "").replace(/\D/g, "");

/** A number is the same with and without its country code or trunk prefix. */
function identityOf(digits: string, hasPlus: boolean): string {
  const hasCountry = hasPlus || /^(?:00|1\d{10}$)/.test(digits);
  return (hasCountry ? digits.replace(/^00/, "").replace(COUNTRY_CODE, "") : digits).replace(/^0/, "");
}

function international(run: string): string | undefined {
  const digits = digitsOf(run);
  const whole = FIXED_LENGTH.exec(digits)?.[0];
  if (whole) {
    for (const { index } of run.matchAll(/\d(?!\d)/g)) {
      if (digitsOf(run.slice(0, index + 1)) === whole) return run.slice(0, index + 1);
    }
  }
  // Unbroken and shorter, it is a signed amount.
  return /^[2-9]/.test(digits) && digits.length >= (digits === run ? 11 : 8) ? run : undefined;
}

function domestic(run: string, before: string): string | undefined {
  if (!/^\(?0/.test(run)) return NORTH_AMERICAN.exec(run)?.[0];
  // Groups of four are a parcel's or an account's number.
  if (/^\d{4} \d{4} \d{4}/.test(run) || /(?<!\d)\d{4} \d{4} $/.test(before + run.slice(0, 5))) return undefined;
  const most = run.startsWith("00") ? 15 : 12;
  let number = run;
  while (digitsOf(number).length > most && number.includes(" ")) number = number.slice(0, number.lastIndexOf(" "));
  const { length } = digitsOf(number);
  return length >= 10 && length <= most && NATIONAL.test(number) ? number : undefined;
}

/** A number counts by its shape, by a word such as "phone" before it, or by having counted earlier. */
export function findPhones(text: string, known: ReadonlySet<string>): Found[] {
  return scan(text, CANDIDATE, ({ 0: whole, 1: plus = "", index }) => {
    const run = whole.slice(plus.length).replaceAll("\u00a0", " ");
    // The bracket is the sentence's.
    if (run.startsWith("(") && !run.includes(")")) return undefined;
    const before = textBefore(text, index);
    const shaped = plus ? international(run) : domestic(run, before);
    const number = shaped ?? run.replace(/ ?\([^)]*$/, "");
    const identity = identityOf(digitsOf(number), plus !== "");
    const counts = shaped ? plus || !ID_LABEL.test(before) : known.has(identity) || PHONE_LABEL.test(before);
    if (!counts || DATE.test(number) || OTHER_NUMBER.test(number)) return undefined;
    return { start: index, end: index + plus.length + number.length, identity };
  });
}
