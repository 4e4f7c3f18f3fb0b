import { hash } from "node:crypto";

/**
 * Whether a thing falls within a share of all things. The same names always give the same result, and a larger share
 * holds all that a smaller one does.
 */
export function isDrawn(percent: number, ...names: string[]): boolean {
  if (percent <= 0 || percent >= 100) return percent > 0;
  return Number.parseInt(hash("sha256", names.join("\n")).slice(0, 12), 16) / 2 ** 48 < percent / 100;
}
