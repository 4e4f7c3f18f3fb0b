import { unescaped } from "../answer-text.ts";
import { isDigit, isLetterOrDigit, withAsciiDigits } from "./words.ts";

/** Scanning is the faster way until it has gone over the texts about this many times. */
const SCANS_BEFORE_INDEXING = 100;
/** A value made only of words commoner than this gets the benefit of the doubt. */
const MAX_PLACES = 2000;
const LATEST = { texts: 40, length: 30_000 };
const WORD = /[a-z]+|\d+/g;

/** The texts that an agent has been shown, searchable in time that does not grow with the conversation. */
export class SeenText {
  private readonly texts: string[] = [];
  /** In lower case, unescaped and with ASCII digits, made on first need. */
  private readonly folded: string[] = [];
  private length = 0;
  private scanned = 0;
  /** Per word, pairs of a text's number and an offset in it. */
  private readonly places = new Map<string, number[]>();
  private indexed = 0;

  add(text: string): void {
    if (text === "") return;
    this.texts.push(text);
    this.length += text.length;
  }

  /** True where some text holds `value` whole, in any letter case. */
  holds(value: string): boolean {
    if (this.scanned > SCANS_BEFORE_INDEXING * this.length) return this.lookUp(value.toLowerCase());
    return this.scan(this.texts, value) || this.scan(this.fold(), value.toLowerCase());
  }

  /** True where one of the latest texts holds `value` just as it is written. False says nothing. */
  latelyHeld(value: string): boolean {
    let room = LATEST.length;
    for (let number = this.texts.length - 1; number >= Math.max(0, this.texts.length - LATEST.texts); number--) {
      const text = this.texts[number] ?? "";
      room -= text.length;
      if (room < 0) return false;
      const at = text.indexOf(value);
      if (at >= 0 && standsWhole(text, at, value)) return true;
    }
    return false;
  }

  private fold(): string[] {
    for (const text of this.texts.slice(this.folded.length))
      this.folded.push(withAsciiDigits(unescaped(text)).toLowerCase());
    return this.folded;
  }

  private scan(texts: readonly string[], value: string): boolean {
    for (let number = texts.length - 1; number >= 0; number--) {
      const text = texts[number] ?? "";
      this.scanned += text.length + 16;
      for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length)) {
        if (standsWhole(text, at, value)) return true;
      }
    }
    return false;
  }

  private lookUp(value: string): boolean {
    const texts = this.fold();
    for (; this.indexed < texts.length; this.indexed++) {
      for (const { 0: word, index } of (texts[this.indexed] ?? "").matchAll(WORD)) {
        const places = this.places.get(word);
        if (!places) this.places.set(word, [this.indexed, index]);
        else if (places.length <= 2 * MAX_PLACES) places.push(this.indexed, index);
      }
    }
    let rarest: { places: number[]; offset: number } | undefined;
    for (const { 0: word, index } of value.matchAll(WORD)) {
      const places = this.places.get(word) ?? [];
      if (!rarest || places.length < rarest.places.length) rarest = { places, offset: index };
    }
    if (!rarest || rarest.places.length > 2 * MAX_PLACES) return true;
    for (let pair = 0; pair < rarest.places.length; pair += 2) {
      const text = texts[rarest.places[pair] ?? 0] ?? "";
      const at = (rarest.places[pair + 1] ?? 0) - rarest.offset;
      if (at >= 0 && text.startsWith(value, at) && standsWhole(text, at, value)) return true;
    }
    return false;
  }
}

/** `AB123` is not in `AB1234`. A number may follow letters, as `1234567` does in `W1234567`. */
function standsWhole(text: string, at: number, value: string): boolean {
  const continuesBefore = isDigit(value.charCodeAt(0)) && /^\d+$/.test(value) ? isDigit : isLetterOrDigit;
  return !continuesBefore(text.charCodeAt(at - 1)) && !isLetterOrDigit(text.charCodeAt(at + value.length));
}
