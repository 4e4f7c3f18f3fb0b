import { compareFiles, type FileComparison } from "../services/compare/compare-files.ts";
import { EXIT } from "./exit.ts";
import { counted, formatCount, paint, print, printJson, safe, table } from "./output.ts";
import { Progress } from "./progress.ts";
import { Rejections } from "./rejections.ts";

export interface CompareOptions {
  pairBy?: string[];
  metric?: string;
  encoding?: string;
  json?: boolean;
}

const KEYS_SHOWN = 5;
const KEYS_LISTED = 1000;
const TESTS = { mcnemar: "exact McNemar", sign_flip: "sign-flip test" };
const HEADLINES = {
  better: () => paint("green", "B is better than A"),
  worse: () => paint("red", "B is worse than A"),
  no_clear_change: () => "No clear change from A to B",
};

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const signed = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, signDisplay: "exceptZero" });

function leftOut(side: string, unpaired: string[], missing: Record<string, number>): string[] {
  const keys = unpaired.slice(0, KEYS_SHOWN).map((key) => safe(key, 60));
  const more = unpaired.length > KEYS_SHOWN ? ` and ${formatCount(unpaired.length - KEYS_SHOWN)} more` : "";
  return [
    ...(unpaired.length > 0 ? [`Unpaired, only in ${side}: ${keys.join(", ")}${more}.`] : []),
    ...Object.entries(missing).map(
      ([field, count]) => `Left out of ${side}: ${counted(count, "record")} with no ${safe(field)}.`,
    ),
  ];
}

function describe(result: FileComparison, [a, b]: readonly [string, string]): string {
  const { pairs, improved, worsened, low, high, p } = result;
  const interval =
    low === null || high === null
      ? "too few pairs for an interval"
      : `95% interval ${signed.format(low)} to ${signed.format(high)}`;
  const means = [
    ["A", safe(a), digits.format(result.meanA)],
    ["B", safe(b), digits.format(result.meanB)],
  ];
  return [
    `${HEADLINES[result.verdict]()}: ${safe(result.metric)} ${signed.format(result.difference)} (${interval}).`,
    "",
    table(["", "File", "Mean"], means, [2]),
    "",
    `${counted(pairs, "pair")} by ${safe(result.pairBy.join(", "))}: ${formatCount(improved)} improved, ${formatCount(worsened)} worsened, ${formatCount(pairs - improved - worsened)} the same.`,
    `p = ${Number(p.toPrecision(4))} (${TESTS[result.test]})`,
    ...leftOut("A", result.onlyInA, result.missingInA),
    ...leftOut("B", result.onlyInB, result.missingInB),
  ].join("\n");
}

export async function runCompare(files: readonly [string, string], options: CompareOptions): Promise<void> {
  const rejections = new Rejections(new Progress());
  const result = await compareFiles(files, options, (rejection) => rejections.add(rejection)).finally(() =>
    rejections.finish(),
  );
  const { onlyInA, onlyInB } = result;
  if (options.json) {
    await printJson({
      ...result,
      ...{ unpairedA: onlyInA.length, onlyInA: onlyInA.slice(0, KEYS_LISTED) },
      ...{ unpairedB: onlyInB.length, onlyInB: onlyInB.slice(0, KEYS_LISTED) },
      ...{ rejected: rejections.listed, rejectedCount: rejections.count },
    });
  } else await print(describe(result, files));
  process.exitCode =
    rejections.count > 0 ? EXIT.badInput : result.verdict === "worse" ? EXIT.qualityFellShort : EXIT.fine;
}
