import { type Found, scan, textBefore } from "../masking.ts";

/** Keys that their issuers mark, and JSON web tokens. */
const MARKED =
  /(?<![\w-])(?:(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|AIza|ya29\.|hf_|gsk_|xai-|npm_|pypi-|shpat_|msk_)[\w-]{20,2000}|A[KS]IA[A-Z\d]{16}\b|SG\.[\w-]{16,64}\.[\w-]{16,64}|eyJ[\w-]{8,2000}\.[\w-]{8,16000}\.[\w-]{0,2000})/g;
/** Up to its last line, or as far as it goes where it was cut off. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=\\]{0,16000}(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?/g;
const TOKEN = /(?<![\w+/-])[\w+/-]{16,2000}={0,2}/g;
const KEY_LABEL =
  /(?:\bbearer|(?:api|access|secret|private|auth|refresh)[ _-]?(?:key|token)|secret)(?: is)?[\s"'`*:=\\]{1,8}$/i;

/** A slug such as `sk-learn-for-complete-beginners` has neither digits nor capitals. */
const looksRandom = (token: string): boolean => /[\dA-Z]/.test(token);

export function findApiKeys(text: string, known: ReadonlySet<string>): Found[] {
  const taking =
    (counts: (token: string, index: number) => boolean) =>
    ({ 0: token, index }: RegExpExecArray): Found | undefined =>
      counts(token, index) ? { start: index, end: index + token.length, identity: token } : undefined;
  const labelled = (token: string, index: number): boolean =>
    /\d/.test(token) && (known.has(token) || KEY_LABEL.test(textBefore(text, index)));
  return [
    ...scan(text, MARKED, taking(looksRandom)),
    ...scan(text, PRIVATE_KEY, taking(looksRandom)),
    ...scan(text, TOKEN, taking(labelled)),
  ];
}
