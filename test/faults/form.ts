import { seededRandom } from "../../src/core/stats/random.ts";

/** The few rounds of `npm run test:full`. */
export const SHORT = import.meta.env.MODE === "short";
export const SEED = Number(process.env.MARKSHEET_FAULTS_SEED || 1);

export const sized = ({ short, full }) => (SHORT ? short : full);

/** Seeded draws. Each name has a sequence of its own. */
export function diceFor(name) {
  const next = seededRandom([...name].reduce((seed, letter) => (seed * 31 + letter.charCodeAt(0)) | 0, SEED));
  const below = (bound) => Math.floor(next() * bound);
  return { below, chance: (share) => next() < share, pick: (list) => list[below(list.length)] };
}

/** Prints what a test did, so that a pass shows what it rests on. */
export const report = (title, figures) => console.info(`${title} (seed ${SEED}): ${JSON.stringify(figures)}`);
