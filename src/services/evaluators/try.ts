import type { Trial, TriedAnswer } from "../../api/evaluators.ts";
import { answerId } from "../../core/conversation/answer-id.ts";
import { UserError } from "../../core/errors.ts";
import { scoreOfGrade } from "../../core/evaluators/scale.ts";
import { totalTokens } from "../../models/types.ts";
import { judgeableAnswers } from "../../store/evaluators/answers.ts";
import type { Project } from "../../store/projects.ts";
import type { AnswerRow } from "../../store/schema/conversations.ts";
import type { Actor, App } from "../context.ts";
import { ALL_TIME } from "../ingest/refresh.ts";
import { askEvaluator, requireProvider } from "./ask.ts";
import { loadSnapshot } from "./snapshots.ts";

const PATIENCE_MS = 20_000;
const PREVIEW_LENGTH = 300;

const preview = (text: string): string => text.slice(0, PREVIEW_LENGTH).toWellFormed();

/** Scores the newest answers once each, with an evaluator that need not be saved. */
export async function tryOnRecentAnswers(
  app: App,
  project: Project,
  actor: Actor,
  trial: Trial,
  signal: AbortSignal,
): Promise<TriedAnswer[]> {
  await requireProvider(app.store, project.key, trial.providerId);
  const evaluator = { ...trial, projectKey: project.key, language: trial.language ?? actor.language ?? "en" };
  const filter = { projectKey: project.key, sources: trial.sources, time: ALL_TIME };

  const tryOne = async (row: AnswerRow): Promise<TriedAnswer | []> => {
    const loaded = await loadSnapshot(app.store, row);
    if (!loaded?.captured || row.conversationId === null) return [];
    const { question, answer } = loaded.snapshot;
    const about = {
      answerId: answerId(row.conversationId, row.number),
      question: preview(question),
      answer: preview(answer),
    };
    const outcome = await askEvaluator(app, project, evaluator, loaded.snapshot, { signal, patienceMs: PATIENCE_MS });
    if (outcome.status === "no_provider") throw new UserError("unprocessable", outcome.error);
    const tokens = "tokens" in outcome ? totalTokens(outcome.tokens) : 0;
    if (outcome.status === "ok") {
      const { score, reason } = outcome.reply;
      return { ...about, status: "scored", score: scoreOfGrade(score), reason, tokens };
    }
    const status = outcome.status === "over_budget" ? "skipped" : "failed";
    return { ...about, status, score: null, reason: outcome.error, tokens };
  };
  return (await Promise.all((await judgeableAnswers(app.store.slow, filter, trial.limit)).map(tryOne))).flat();
}
