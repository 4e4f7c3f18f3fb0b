/** `value` as JSON, with what JSON cannot hold put in words or lists, so that a record is not lost over it. */
export function snapshot(value: unknown): string {
  const ancestors: { original: unknown; written: unknown }[] = [];
  return JSON.stringify(value, function (this: unknown, _key: string, original: unknown): unknown {
    if (typeof original === "bigint") return String(original);
    if (typeof original !== "object" || original === null) return original;
    if (original instanceof Error) return String(original);
    if (ArrayBuffer.isView(original)) return "[binary]";
    while (ancestors.length > 0 && ancestors.at(-1)?.written !== this) ancestors.pop();
    if (ancestors.some((ancestor) => ancestor.original === original)) return "[circular]";
    const written =
      original instanceof Map ? Object.fromEntries(original) : original instanceof Set ? [...original] : original;
    ancestors.push({ original, written });
    return written;
  });
}
