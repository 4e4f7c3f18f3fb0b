import { cohensKappa, confusionTable } from "../../../dist/core/stats/agreement.js";
import { seededRandom } from "../../../dist/core/stats/random.js";

const RESAMPLES = 2000;

const tableOf = (verdicts) =>
  confusionTable(
    verdicts.map(({ outcome, success }) => [Number(outcome), Number(success)]),
    2,
  );

/** How verdicts agree with outcomes. Kappa's 95% interval is a seeded bootstrap over conversations. */
export function figuresOf(all) {
  const verdicts = all.filter(({ success }) => success !== null);
  const table = tableOf(verdicts);
  const [[found, missed], [falseAlarms, cleared]] = table;
  const random = seededRandom(1);
  const resample = () => verdicts.map(() => verdicts[Math.floor(random() * verdicts.length)]);
  const kappas = Array.from({ length: RESAMPLES }, () => cohensKappa(tableOf(resample())))
    .filter((kappa) => kappa !== null)
    .sort((a, b) => a - b);
  const [low, high] = [0.025, 0.975].map((share) => kappas[Math.floor(share * kappas.length)]);
  const counts = { judged: verdicts.length, unread: all.length - verdicts.length, found, falseAlarms };
  return { ...counts, failed: found + missed, succeeded: falseAlarms + cleared, kappa: cohensKappa(table), low, high };
}

/** The rows of a Markdown table: one for each set, and one for all. */
export function reportOf(verdicts) {
  const sets = [...new Set(verdicts.map(({ set }) => set))].sort();
  const groups = [...sets.map((name) => [name, verdicts.filter(({ set }) => set === name)]), ["All", verdicts]];
  const fixed = (value) => value?.toFixed(2) ?? "none";
  const share = (part, whole) => `${part} of ${whole}${whole > 0 ? ` (${Math.round((100 * part) / whole)}%)` : ""}`;
  return groups.map(([name, group]) => {
    const { judged, kappa, low, high, found, failed, falseAlarms, succeeded } = figuresOf(group);
    const interval = `${fixed(kappa)} (${fixed(low)} to ${fixed(high)})`;
    return `| ${name} | ${judged} | ${interval} | ${share(found, failed)} | ${share(falseAlarms, succeeded)} |`;
  });
}
