import { meanOfScorings, needsAnotherScoring } from "../../core/evaluators/scale.ts";
import { readScorings, type Scoring } from "../../core/evaluators/scorings.ts";
import type { SkipCause } from "../../core/evaluators/skips.ts";
import { answersByKey } from "../../store/answers.ts";
import { textChecksums } from "../../store/evaluators/answers.ts";
import { evaluationsOf, saveEvaluations } from "../../store/evaluators/evaluations.ts";
import type { Project } from "../../store/projects.ts";
import type { EvaluationRow } from "../../store/schema/evaluations.ts";
import type { Tx } from "../../store/store.ts";
import { Batcher } from "../batcher.ts";
import { changeScores } from "../change-scores.ts";
import { type App, perApp } from "../context.ts";
import { admitToReview } from "../reviews/admit.ts";
import { scheduleReweighing } from "./reweigh.ts";
import { byEvaluationKey, evaluationKey } from "./schedule.ts";

interface Spent {
  version: string;
  model: string | null;
  inputTokens: number;
  outputTokens: number;
}

export type Result =
  | ({ status: "scored"; scoring: Scoring & { score: number } } & Spent)
  | ({ status: "failed"; error: string; rawReply?: string } & Spent)
  | { status: "skipped"; cause: SkipCause };

/** A result, with the state of things that it was reached in. */
export interface Report {
  row: EvaluationRow;
  checksum: number;
  result: Result;
}

export const isOpen = (row: EvaluationRow): boolean => row.status === "pending" || row.status === "failed";

function advanced(row: EvaluationRow, result: Result, threshold: number): EvaluationRow {
  // A first score stands when the second cannot be had. Dropping it would drop low scores alone, and lift the estimate.
  const firstStands = row.samples > 0 && ({ status: "scored", score: row.firstScore } as const);
  if (result.status === "skipped") {
    return { ...row, ...(firstStands || { status: "skipped", skipped: result.cause, reason: null }) };
  }
  const tokens = {
    inputTokens: row.inputTokens + result.inputTokens,
    outputTokens: row.outputTokens + result.outputTokens,
  };
  const { version, model } = result;
  if (result.status === "failed") {
    const replies = result.rawReply ? JSON.stringify([{ score: null, reason: null, rawReply: result.rawReply }]) : null;
    const failure = { status: "failed", reason: result.error, version, model, replies } as const;
    return { ...row, ...tokens, ...(firstStands || failure) };
  }
  // Two scorings count together only if the same version gave them.
  const earlier = row.samples > 0 && row.version === version ? readScorings(row.replies) : [];
  const scorings = [...earlier, result.scoring];
  const scores = scorings.flatMap(({ score }) => score ?? []);
  const final = !needsAnotherScoring(scores, threshold);
  return {
    ...{ ...row, ...tokens, version, model },
    status: final ? "scored" : "pending",
    score: final ? meanOfScorings(scores) : null,
    firstScore: scores[0] as number,
    samples: scores.length,
    reason: (scorings[0] as Scoring).reason,
    replies: JSON.stringify(scorings),
  };
}

async function apply(app: App, tx: Tx, project: Project, reports: Report[]): Promise<(EvaluationRow | undefined)[]> {
  const keys = [...new Set(reports.map(({ row }) => row.answerKey))];
  const rows = byEvaluationKey(await evaluationsOf(tx, keys));
  const checksums = await textChecksums(tx, keys);
  const changed = new Map<string, EvaluationRow>();
  const results = reports.map(({ row: seen, checksum, result }) => {
    const key = evaluationKey(seen);
    const row = changed.get(key) ?? rows.get(key);
    // Meanwhile the answer may have been rewritten, made personal or erased, or another run may have scored it.
    const current = row && isOpen(row) && row.samples === seen.samples && checksums.get(row.answerKey) === checksum;
    // An answer that was rated not helpful meanwhile has a claim on the rest of the budget, and its job runs again.
    if (!current || (result.status === "skipped" && row.occasion !== seen.occasion)) return undefined;
    changed.set(key, { ...advanced(row, result, project.settings.reviewThreshold), updatedAt: app.now() });
    return changed.get(key);
  });

  const saved = [...changed.values()];
  const through = saved.filter((row) => row.status !== "pending");
  const answers = await answersByKey(
    tx,
    through.map((row) => row.answerKey),
  );
  const scored = new Set(through.flatMap((row) => (row.score === null ? [] : row.answerKey)));
  await changeScores(
    tx,
    answers.filter(({ key }) => scored.has(key)),
    () => saveEvaluations(tx, saved),
  );
  await admitToReview(app, tx, project, answers, "judged");
  await scheduleReweighing(app, tx, answers, through);
  return results;
}

const batcherOf = perApp((app) => new Batcher(app, { apply, sizeOf: () => 1, maxSize: 100 }));

/** Stores a result durably, with the rollups and the review that follow from it. Undefined if it is out of date. */
export function record(app: App, report: Report): Promise<EvaluationRow | undefined> {
  return batcherOf(app).add(report.row.projectKey, report);
}
