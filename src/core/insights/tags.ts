import { UserError } from "../errors.ts";
import type { Scalar } from "../json.ts";

/**
 * A conversation's declared metadata as one string: a JSON object of strings, or "" where it has none. Rows are
 * filtered by searching it for `tagFragment`, which JSON's escaping keeps from matching inside a value.
 */
export function tagsOf(metadata: Record<string, Scalar> | undefined, declared: readonly string[]): string {
  if (!metadata || declared.length === 0) return "";
  const keys = declared.filter((key) => Object.hasOwn(metadata, key) && metadata[key] !== "").sort();
  return keys.length === 0 ? "" : `{${keys.map((key) => tagFragment(key, String(metadata[key]))).join(",")}}`;
}

export function tagFragment(key: string, value: string): string {
  return `${JSON.stringify(key)}:${JSON.stringify(value)}`;
}

export function readTags(tags: string): Map<string, string> {
  return new Map(tags === "" ? [] : Object.entries(JSON.parse(tags) as Record<string, string>));
}

/** The fragments that a metadata filter asks for. */
export function filterFragments(filter: Record<string, string> | undefined, declared: readonly string[]): string[] {
  return Object.entries(filter ?? {}).map(([key, value]) => {
    if (declared.includes(key)) return tagFragment(key, value);
    throw new UserError("invalid", `metadata.${key}: not a declared key. Add it to the setting metadataKeys.`);
  });
}
