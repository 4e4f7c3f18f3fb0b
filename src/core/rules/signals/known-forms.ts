import { isLabelled } from "./labels.ts";
import { eachWordWithDigit } from "./words.ts";

/** Of the text that came since the last look, only the latest is read: that is what an answer draws on. */
const MAX_READ = 200_000;
const MAX_FORM_LENGTH = 40;

/** `prefix` is the closer likeness: HAT123 for HAT456. `pattern` is ABC123 for HAT456. */
export type Likeness = "prefix" | "pattern" | undefined;

/** The forms that identifiers have in one conversation. They tell a wrong identifier from a product's name. */
export class KnownForms {
  private readonly forms = new Set<string>();
  private unread: { text: string; isData: boolean }[] = [];

  /** In data, such as a tool's result, every word with a digit counts. In prose, only a labelled one does. */
  add(text: string, isData: boolean): void {
    this.unread.push({ text, isData });
  }

  likenessOf(word: string): Likeness {
    this.read();
    if (this.forms.has(prefixOf(word) ?? "")) return "prefix";
    return this.forms.has(patternOf(word)) ? "pattern" : undefined;
  }

  private read(): void {
    let room = MAX_READ;
    for (const { text: whole, isData } of this.unread.reverse()) {
      const text = whole.slice(0, room);
      room -= text.length;
      eachWordWithDigit(text, (word, start) => {
        if (word.length > MAX_FORM_LENGTH || !(isData || isLabelled(word, text, start))) return true;
        this.forms.add(patternOf(word));
        const prefix = prefixOf(word);
        if (prefix) this.forms.add(prefix);
        return true;
      });
    }
    this.unread = [];
  }
}

function prefixOf(word: string): string | undefined {
  return /^([a-z][a-z_-]+)\d+$/i.exec(word)?.[1]?.toLowerCase().concat("*");
}

function patternOf(word: string): string {
  // Random codes mix letters and digits in any order.
  if (/^[A-Z\d]+$/.test(word) && /\d[A-Z]+\d|[A-Z]\d+[A-Z]/.test(word)) return "?".repeat(word.length);
  return word.replace(/[A-Z]/g, "A").replace(/[a-z]/g, "a").replace(/\d/g, "9");
}
