/** The z that a standard normal value exceeds with this chance, for chances up to ½. Within 0.0005 (Hastings). */
export function zForTail(chance: number): number {
  const t = Math.sqrt(-2 * Math.log(chance));
  return t - (2.515517 + 0.802853 * t + 0.010328 * t * t) / (1 + 1.432788 * t + 0.189269 * t * t + 0.001308 * t ** 3);
}
