type Value = string | number | boolean | null | undefined;

/** Query parameters. An object is written as `name[key]=value`, and what is empty is left out. */
export type Query = Record<string, Value | Record<string, Value>>;

const NESTED = /^(\w+)\[(.+)\]$/;

/** `path` with its query string. */
export function withQuery(path: string, query: Query = {}): string {
  const search = new URLSearchParams();
  const add = (name: string, value: Value): void => {
    if (value !== undefined && value !== null && value !== "") search.append(name, String(value));
  };
  for (const [name, value] of Object.entries(query)) {
    if (typeof value !== "object" || value === null) add(name, value);
    else for (const [key, inner] of Object.entries(value)) add(`${name}[${key}]`, inner);
  }
  return search.size > 0 ? `${path}?${search}` : path;
}

export function parseQuery(search: string): Record<string, string | Record<string, string>> {
  const flat = new Map<string, string>();
  const nested = new Map<string, Record<string, string>>();
  for (const [name, value] of new URLSearchParams(search)) {
    if (value === "") continue;
    const [, outer, key] = NESTED.exec(name) ?? [];
    if (outer && key) nested.set(outer, { ...nested.get(outer), [key]: value });
    else flat.set(name, value);
  }
  return { ...Object.fromEntries(flat), ...Object.fromEntries(nested) };
}
