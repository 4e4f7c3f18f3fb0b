import { UserError } from "../../core/errors.ts";
import { groupBy } from "../../core/group-by.ts";
import { comparePaired, type PairedComparison } from "../../core/stats/paired.ts";
import { type FileRejection, STDIN } from "../read-files.ts";
import { type Fields, type Observed, observe, RULES_METRIC } from "./observe.ts";
import { openSide, type TestCase } from "./read-side.ts";

export interface FileComparison extends PairedComparison, Fields {
  missingInA: Observed["missing"];
  missingInB: Observed["missing"];
}

function fieldsOfRuns(runs: TestCase[][]): Fields {
  const sharesNames = (cases: TestCase[]): boolean =>
    [...groupBy(cases, (each) => each.name).values()].some((same) =>
      same.some((each) => each.suite !== same[0]?.suite),
    );
  const judged = runs.every((cases) => cases.some((each) => typeof each.score === "number"));
  return { pairBy: runs.some(sharesNames) ? ["suite", "name"] : ["name"], metric: judged ? "score" : "passed" };
}

/** B against A, for two files of conversations or two test runs. */
export async function compareFiles(
  files: readonly [string, string],
  given: Partial<Fields> & { encoding?: string },
  onRejection: (rejection: FileRejection) => void,
): Promise<FileComparison> {
  if (files.every((file) => file === STDIN)) throw new UserError("invalid", "Stdin (-) can be read only once.");
  const [a, b] = [await openSide(files[0], given.encoding), await openSide(files[1], given.encoding)];
  if (Boolean(a.cases) !== Boolean(b.cases)) {
    const [run, other] = a.cases ? files : files.toReversed();
    throw new UserError("invalid", `${run} is a test run and ${other} is not. Compare two of a kind.`);
  }
  const usual = a.cases && b.cases ? fieldsOfRuns([a.cases, b.cases]) : { pairBy: ["id"], metric: RULES_METRIC };
  const fields = { pairBy: given.pairBy ?? usual.pairBy, metric: given.metric ?? usual.metric };
  const [inA, inB] = [await observe(a, fields, onRejection), await observe(b, fields, onRejection)];
  const comparison = comparePaired(inA.observations, inB.observations);
  if (comparison) return { ...comparison, ...fields, missingInA: inA.missing, missingInB: inB.missing };
  const [keyOfA, keyOfB] = [inA, inB].map(({ observations }) => observations[0]?.key.slice(0, 80));
  throw new UserError(
    "invalid",
    `No ${fields.pairBy.join(", ")} is in both files: one starts with ${keyOfA}, the other with ${keyOfB}. Name a field that they share with --pair-by.`,
  );
}
