// The parser for ClickHouse skips over what it cannot read. These checks add back what the engine refuses.

const TOKEN =
  /(?:--|#[ !]|\/\/).*|\/\*[\s\S]*?(?:\*\/|$)|\$\$[\s\S]*?\$\$|'(?:[^'\\]|\\[\s\S])*'|"(?:[^"\\]|\\[\s\S])*"|`(?:[^`\\]|\\[\s\S])*`|[\p{L}\d_$]+|\S/gu;
const COMMENT = /^(?:--|#[ !]|\/[/*])/;
const OWN_SYNTAX =
  /\b(?:final|prewhere|settings|format|sample|global|totals|fill|apply|asof|interval|system|(?:array|any|all|semi|anti|paste)\s+join|limit[\s\d,]{1,40}by)\b|^\s*with\b|\)\(|->|\{\w+\s*:|\?/i;
const CAMEL_CASE_CALL = /\b[a-z]+[A-Z]\w*\(/;

const END = "the end";
const NEEDS_OPERAND = new Set(["FROM", "JOIN", "WHERE", "PREWHERE", "HAVING", "ON", "BY", "AND", "OR", "=", "+", "/"]);
const CLOSERS = new Set([END, ";", ")", "WHERE", "HAVING", "ON"]);
const AFTER_STAR = new Set(
  "FROM EXCEPT REPLACE APPLY LIKE ILIKE WHERE UNION INTERSECT FORMAT SETTINGS LIMIT ORDER GROUP INTO".split(" "),
);
const WORD = /^[\p{L}_]/u;

export function usesClickhouseSyntax(sql: string): boolean {
  return OWN_SYNTAX.test(sql) || CAMEL_CASE_CALL.test(sql);
}

export function clickhouseFault(sql: string): string | undefined {
  const tokens: string[] = [];
  for (const [token] of sql.matchAll(TOKEN)) {
    if (token === "'" || token === '"' || token === "`") return `a ${token} is never closed`;
    if (!COMMENT.test(token)) tokens.push(token.toUpperCase());
  }
  let depth = 0;
  for (const [index, token] of tokens.entries()) {
    if (token === "(") depth += 1;
    if (token === ")" && --depth < 0) return "a ) closes nothing";
    const [before = "", next = END, afterNext = END] = [tokens[index - 1], tokens[index + 1], tokens[index + 2]];
    // Keywords may be used as names.
    if (before === "." || before === "AS") continue;
    if (NEEDS_OPERAND.has(token) && endsOperand(next, afterNext)) {
      return `${token} is followed by ${next}`;
    }
    if (token === "SELECT" && next === "*" && WORD.test(afterNext) && afterNext !== END && !AFTER_STAR.has(afterNext)) {
      return `SELECT * is followed by ${afterNext}`;
    }
    if ((token === "GROUP" || token === "ORDER") && lacksBy(before, next)) return `${token} lacks its BY`;
  }
  return depth > 0 ? "a ( is never closed" : undefined;
}

function endsOperand(token: string, next: string): boolean {
  if (CLOSERS.has(token)) return true;
  // `and` and `or` are functions too.
  if (token === "AND" || token === "OR") return next !== "(";
  return token === "LIMIT" ? /^\d/.test(next) : (token === "GROUP" || token === "ORDER") && next === "BY";
}

const BEFORE_A_NAME = /^(?:[,(=<>+*/-]|SELECT|DISTINCT|NOT|WHEN|THEN|ELSE|CASE|WITHIN|TABLE|INTO|COLUMN)$/;

/** `ORDER` or `GROUP` after a whole expression, and before another, starts a clause rather than naming something. */
function lacksBy(before: string, next: string): boolean {
  if (NEEDS_OPERAND.has(before) || BEFORE_A_NAME.test(before)) return false;
  return /^[\p{L}\d_]/u.test(next) && next !== END && !NEEDS_OPERAND.has(next) && !AFTER_STAR.has(next);
}
