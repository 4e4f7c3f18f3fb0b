import { type Found, scan } from "../masking.ts";

/** Latin, Greek and Cyrillic. Scripts without spaces are left out, or an address would take its sentence with it. */
const LETTER = String.raw`a-z\u00c0-\u024f\u0370-\u04ff`;
const LOCAL = String.raw`[${LETTER}\d_.+-]`;
const AT = String.raw`(?:@|%40|\\u0040)`;
const DOMAIN = String.raw`(?:[${LETTER}\d-]{1,63}\.){1,8}[${LETTER}]{2,24}`;
/** It starts at the `@` and looks back. An apostrophe counts only as in `o'brien`: most are SQL's quotes. */
const EMAIL = new RegExp(String.raw`${AT}(?<=((?:${LOCAL}{0,40}\b[od]')?${LOCAL}{1,64})${AT})(${DOMAIN})`, "gi");
const SCALED_IMAGE = /^\dx\.(?:png|jpe?g|gif|svg|webp|avif)$/i;

export function findEmails(text: string): Found[] {
  return scan(text, EMAIL, ({ 0: rest, 1: lead = "", 2: domain = "", index }) => {
    // Markdown's emphasis, a dash, or the end of an escape in a URL.
    const local = lead.replace(text[index - lead.length - 1] === "%" ? /^(?:2[027c]|3[acd])/i : /^[_.-]+/, "");
    if (local === "" || SCALED_IMAGE.test(domain)) return undefined;
    return { start: index - local.length, end: index + rest.length, identity: `${local}@${domain}`.toLowerCase() };
  });
}
