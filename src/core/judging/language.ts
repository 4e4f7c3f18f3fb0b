let languageNames: Intl.DisplayNames | undefined;

/** How a judge is told a BCP 47 tag. */
export function languageName(tag: string): string {
  languageNames ??= new Intl.DisplayNames(["en"], { type: "language", fallback: "none" });
  try {
    const name = languageNames.of(tag);
    return name ? `${name} (${tag})` : tag;
  } catch {
    // A tag of the right shape can still be one that Intl refuses.
    return tag;
  }
}
