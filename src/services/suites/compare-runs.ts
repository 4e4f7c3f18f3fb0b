import type { RunComparison } from "../../api/runs.ts";
import { found, UserError } from "../../core/errors.ts";
import { comparePaired, type Observation } from "../../core/stats/paired.ts";
import type { Reader } from "../../store/store.ts";
import { outcomesOf, runsOf } from "../../store/suites/runs.ts";
import { runRow, runView } from "./rows.ts";

type Outcome = Awaited<ReturnType<typeof outcomesOf>>[number];
type Compared = RunComparison["cases"][number];

const ORDER: Compared["change"][] = ["broken", "fixed", "not_compared", "unchanged"];

/** Pairs cases by id, so a rename changes nothing. An error says nothing about the agent's quality. */
export async function compare(
  reader: Reader,
  projectKey: number,
  id: string,
  beforeId?: string,
): Promise<RunComparison> {
  const run = await runRow(reader, projectKey, id);
  const { suiteId, startedAt } = run;
  const other = beforeId
    ? await runRow(reader, projectKey, beforeId)
    : found((await runsOf(reader, { suiteId }, 1, [startedAt, id]))[0], "earlier run of this suite");
  if (other.suiteId !== suiteId) throw new UserError("invalid", "before: that run is another suite's.");
  // Read backwards in time, a regression would look like a fix.
  const isLater = other.startedAt > startedAt || (other.startedAt === startedAt && other.id > id);
  const [before, after] = isLater ? [run, other] : [other, run];

  const [a, b] = await Promise.all([outcomesOf(reader, before.id), outcomesOf(reader, after.id)]);
  const byCase = (outcomes: Outcome[]): Map<string, Outcome> => new Map(outcomes.map((each) => [each.caseId, each]));
  const [inA, inB] = [byCase(a), byCase(b)];
  const cases = [...byCase([...a, ...b]).values()]
    .map(({ caseId, name }): Compared => {
      const sides = { before: sideOf(inA.get(caseId)), after: sideOf(inB.get(caseId)) };
      return { caseId, name, change: changeOf(sides), ...sides };
    })
    .sort((x, y) => ORDER.indexOf(x.change) - ORDER.indexOf(y.change));
  const count = (wanted: Compared["change"]): number => cases.filter(({ change }) => change === wanted).length;
  const pairedOn = (metric: (outcome: Outcome) => number | null): RunComparison["score"] => {
    const observe = (outcomes: Outcome[]): Observation[] =>
      outcomes.flatMap((each) => {
        const value = each.verdict === "error" ? null : metric(each);
        return value === null ? [] : { key: each.caseId, value };
      });
    const result = comparePaired(observe(a), observe(b));
    if (!result) return null;
    const { pairs, meanA, meanB, improved, worsened, p, low, high, verdict } = result;
    return { pairs, meanA, meanB, improved, worsened, p, low, high, verdict };
  };
  return {
    before: await runView(reader, before),
    after: await runView(reader, after),
    ...{ fixed: count("fixed"), broken: count("broken"), unchanged: count("unchanged") },
    notCompared: count("not_compared"),
    passRate: pairedOn(({ verdict }) => Number(verdict === "passed")),
    score: pairedOn(({ score }) => score),
    cases,
  };
}

function sideOf(outcome: Outcome | undefined): Compared["before"] {
  return outcome?.verdict ? { verdict: outcome.verdict, score: outcome.score } : null;
}

function changeOf({ before, after }: Pick<Compared, "before" | "after">): Compared["change"] {
  if (!before || !after || before.verdict === "error" || after.verdict === "error") return "not_compared";
  if (before.verdict === after.verdict) return "unchanged";
  return after.verdict === "passed" ? "fixed" : "broken";
}
