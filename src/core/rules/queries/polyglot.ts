// biome-ignore lint/style/noRestrictedImports: only loads a dependency, which `import()` could never unload.
import { createRequire } from "node:module";
import type * as Sdk from "@polyglot-sql/sdk";
import type { SqlDialect } from "../types.ts";
import { invalid, TOO_COMPLEX, VALID, type Verdict } from "./verdict.ts";

/** Each may add a level to the syntax tree, and some thousands of levels overflow the parser's stack. */
const MAX_OPERATORS = 3000;
const OPERATOR = /[-+*/%|&^.:[<>=]|\b(?:and|or|union|intersect|except)\b/gi;

let loading: Promise<typeof Sdk> | undefined;

/** Each call makes a new WebAssembly instance. The CommonJS build also leaves the global `fetch` alone. */
async function load(): Promise<typeof Sdk> {
  const require = createRequire(import.meta.url);
  const path = require.resolve("@polyglot-sql/sdk");
  const sdk = require(path) as typeof Sdk;
  delete require.cache[path];
  await sdk.init();
  return sdk;
}

export async function checkWithPolyglot(sql: string, dialect: SqlDialect): Promise<Verdict> {
  if ((sql.match(OPERATOR)?.length ?? 0) > MAX_OPERATORS) return TOO_COMPLEX;
  loading ??= load();
  const used = loading;
  const sdk = await used;
  if (used !== loading) return checkWithPolyglot(sql, dialect);
  try {
    const { valid, errors } = sdk.validate(sql, dialect, { strictSyntax: true });
    if (valid) return VALID;
    const reason = errors[0]?.message ?? "syntax error";
    return /^(?:[\w ]+: )?E_GUARD_/.test(reason) ? TOO_COMPLEX : invalid(reason);
  } catch {
    // A crash leaves the instance's memory in an unknown state.
    loading = undefined;
    return TOO_COMPLEX;
  }
}
