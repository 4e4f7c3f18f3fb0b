import { agreement, cohensKappa, confusionTable } from "../stats/agreement.ts";

/** The kappa from which a judge counts as trustworthy: "substantial" agreement on Landis and Koch's scale. */
export const TRUSTED_KAPPA = 0.6;
/** Past this many more grades, none are asked for. */
export const MOST_GRADES_ASKED = 2000;
/** Fewer say too little about kappa to plan by. */
export const FEWEST_GRADES = 20;
const Z = 1.959964;
/** Added to every table for its interval, so that a few that all agree do not read as certainty. */
const IMAGINED_PAIRS = 3;

export const TRUST_VERDICTS = ["trusted", "not_trusted", "unsettled"] as const;

/** A grade and the judge's verdict on the same thing, as places on a scale. */
export interface Pair {
  grade: number;
  verdict: number;
  /** Its conversation. */
  cluster: number;
}

export interface Agreement {
  compared: number;
  agreement: number | null;
  agreementWithinOne: number | null;
  kappa: number | null;
  kappaLow: number | null;
  kappaHigh: number | null;
  /** A row for each category of the grades, and a column for each of the judge's. */
  confusion: number[][];
}

export interface Trust extends Agreement {
  verdict: (typeof TRUST_VERDICTS)[number];
  /** About how many more grades would settle the verdict. Null where kappa is too near the bar, or has no value. */
  moreGrades: number | null;
}

type Table = number[][];
const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

/** Kappa, and how far one more pair in each cell would move it, times the number of pairs. */
function influences(table: Table): { kappa: number; of(grade: number, verdict: number): number } {
  const total = sum(table.flat());
  const rows = table.map((row) => sum(row) / total);
  const columns = table.map((_, j) => sum(table.map((row) => row[j] ?? 0)) / total);
  const byChance = sum(rows.map((share, i) => share * (columns[i] ?? 0)));
  const kappa = cohensKappa(table) ?? 0;
  const mean = kappa - byChance * (1 - kappa);
  return {
    kappa,
    of: (i, j) => (Number(i === j) - (1 - kappa) * ((columns[i] ?? 0) + (rows[j] ?? 0)) - mean) / (1 - byChance),
  };
}

/** By how much the variance grows because the answers of one conversation are alike. */
function clusterEffect(table: Table, pairs: readonly Pair[]): number {
  const { of } = influences(table);
  const clusters = new Map<number, number>();
  let apart = 0;
  for (const { grade, verdict, cluster } of pairs) {
    clusters.set(cluster, (clusters.get(cluster) ?? 0) + of(grade, verdict));
    apart += of(grade, verdict) ** 2;
  }
  const together = sum([...clusters.values()].map((each) => each ** 2));
  return apart > 1e-9 ? Math.max(1, together / apart) : pairs.length / clusters.size;
}

/** The 95% interval of Fleiss, Cohen and Everitt, had there been `times` as many independent pairs of the same kind. */
function kappaInterval(table: Table, times: number): [number, number] {
  const used = table.map((row, i) => sum(row) + sum(table.map((other) => other[i] ?? 0)) > 0);
  const count = used.filter(Boolean).length;
  const imagined = (i: number, j: number): number =>
    used[i] && used[j] ? IMAGINED_PAIRS / 2 / (i === j ? count : count * (count - 1)) : 0;
  const padded = table.map((row, i) => row.map((pairs, j) => pairs * times + imagined(i, j)));
  const { kappa, of } = influences(padded);
  const squares = sum(padded.flatMap((row, i) => row.map((pairs, j) => pairs * of(i, j) ** 2)));
  const margin = (Z * Math.sqrt(squares)) / sum(padded.flat());
  const own = cohensKappa(table) ?? kappa;
  return [Math.min(own, Math.max(-1, kappa - margin)), Math.max(own, Math.min(1, kappa + margin))];
}

const verdictOf = ([low, high]: [number, number]): Trust["verdict"] =>
  low >= TRUSTED_KAPPA ? "trusted" : high < TRUSTED_KAPPA ? "not_trusted" : "unsettled";

/** How far a judge agrees with the grades, and whether that is enough to trust it. */
export function trustOf(pairs: readonly Pair[], scale: { categories: readonly unknown[]; ordered: boolean }): Trust {
  const compared = pairs.length;
  const confusion = confusionTable(
    pairs.map(({ grade, verdict }) => [grade, verdict] as const),
    scale.categories.length,
  );
  const kappa = cohensKappa(confusion);
  const figures = {
    ...{ compared, confusion, kappa, agreement: agreement(confusion) },
    agreementWithinOne: scale.ordered ? agreement(confusion, 1) : null,
  };
  const tooFew = compared < FEWEST_GRADES;
  const forAnIdea = tooFew ? FEWEST_GRADES - compared : null;
  if (kappa === null)
    return { ...figures, kappaLow: null, kappaHigh: null, verdict: "unsettled", moreGrades: forAnIdea };

  const effect = clusterEffect(confusion, pairs);
  const intervalWith = (more: number): [number, number] => kappaInterval(confusion, (1 + more / compared) / effect);
  const [kappaLow, kappaHigh] = intervalWith(0);
  // Grades of one category alone give a kappa of 0, however good the judge is.
  const varied = confusion.filter((row) => sum(row) > 0).length > 1;
  const verdict = tooFew || !varied ? "unsettled" : verdictOf([kappaLow, kappaHigh]);
  let moreGrades = verdict === "unsettled" ? forAnIdea : 0;
  for (let more = 10; varied && moreGrades === null && more <= MOST_GRADES_ASKED; more += more < 200 ? 10 : 50) {
    if (verdictOf(intervalWith(more)) !== "unsettled") moreGrades = more;
  }
  return { ...figures, kappaLow, kappaHigh, verdict, moreGrades };
}
