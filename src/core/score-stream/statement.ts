import { UserError } from "../errors.ts";

/** SQLite's comments, strings, quoted names, words and single marks. An unclosed one runs to the end. */
const TOKEN = /--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)|'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?|[\w$\u0080-\uffff]+|\S/g;

/** The words and names of a single statement, in lower case. The driver would silently drop a second one. */
export function wordsOfStatement(sql: string): Set<string> {
  if (sql.includes("\0")) throw new UserError("invalid", "sql: holds a NUL character.");
  const tokens = (sql.match(TOKEN) ?? []).filter((token) => !token.startsWith("--") && !token.startsWith("/*"));
  const end = tokens.indexOf(";");
  if (end >= 0 && tokens.slice(end).some((token) => token !== ";")) {
    throw new UserError("invalid", "sql: send one statement at a time.");
  }
  if (!/^(select|with|values)$/i.test(tokens[0] ?? "")) {
    throw new UserError("invalid", "sql: only a SELECT can be run here, with or without WITH.");
  }
  return new Set(tokens.map((token) => token.replace(/^["`[]|["`\]]$/g, "").toLowerCase()));
}
