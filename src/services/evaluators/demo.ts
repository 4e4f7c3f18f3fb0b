import { DEFAULT_RUBRIC, JUDGED_SOURCES } from "../../core/evaluators/defaults.ts";
import { gradeOfScore, meanOfScorings, needsAnotherScoring, scoreOfGrade } from "../../core/evaluators/scale.ts";
import { patternKey, readPattern } from "../../core/review/pattern.ts";
import { type Random, seededRandom, shuffled } from "../../core/stats/random.ts";
import { judgeableAnswers } from "../../store/evaluators/answers.ts";
import { saveEvaluations } from "../../store/evaluators/evaluations.ts";
import { type Evaluator, saveEvaluator } from "../../store/evaluators/evaluators.ts";
import type { Project } from "../../store/projects.ts";
import type { AnswerRow } from "../../store/schema/conversations.ts";
import type { EvaluationRow } from "../../store/schema/evaluations.ts";
import type { GradeRow } from "../../store/schema/evaluators.ts";
import { changeScores } from "../change-scores.ts";
import { type App, writeProject } from "../context.ts";
import { ALL_TIME } from "../ingest/refresh.ts";
import { admitToReview } from "../reviews/admit.ts";
import { drawFor, pendingEvaluation } from "./schedule.ts";

const ANSWERS_PER_WRITE = 300;
const GRADED = 60;

function demoEvaluator({ key: projectKey, createdAt }: Project): Evaluator {
  // biome-ignore format: a table reads better in rows.
  return {
    id: "ev_demo", projectKey, name: "Answer quality (generated)", rubric: DEFAULT_RUBRIC, sources: [...JUDGED_SOURCES],
    samplePercent: 30, providerId: null, model: null, temperature: 0, enabled: false, language: "en", version: 1,
    position: 0, createdAt, updatedAt: createdAt, deletedAt: null,
  };
}

/** A typical grade and a reason, from what the rules found. */
function assess(answer: AnswerRow): [number, string] {
  const { rule, tool, toolFailed, signal } = readPattern(patternKey(answer));
  if (toolFailed) return [1.7, `The call to ${tool} failed, and the user's request was left undone.`];
  if (signal === "unsupported_value") return [2, "It gives a value that no tool returned."];
  if (rule === "queryValidity") return [2, "The query would not run."];
  if (rule === "evidence") return [2.8, "Its claims are not backed by what the tools found."];
  if (rule === "completion") return [2.4, "The task was not finished."];
  if (rule || signal) return [3.4, "It is mostly right, but not in the form that was asked for."];
  if (answer.handoff) return [3.9, "Handing over was reasonable here."];
  return [4.6, "It answers the question, and agrees with what the tools found."];
}

const near = (grade: number, spread: number, random: Random): number =>
  Math.min(5, Math.max(1, Math.round(grade + (random() - 0.5) * spread)));

function generatedEvaluation(project: Project, evaluator: Evaluator, answer: AnswerRow): EvaluationRow | [] {
  const draw = drawFor(answer, evaluator);
  if (!draw) return [];
  const random = seededRandom(answer.at);
  const [typical, why] = assess(answer);
  const scores: number[] = [];
  do scores.push(scoreOfGrade(near(typical, 1.6, random)));
  while (needsAnotherScoring(scores, project.settings.reviewThreshold));
  const reason = `Generated for the demo: ${why}`;
  const scorings = scores.map((score) => ({
    score,
    reason,
    rawReply: JSON.stringify({ reason, score: gradeOfScore(score) }),
  }));
  return {
    ...pendingEvaluation(answer, evaluator, draw, answer.at),
    ...{ status: "scored", score: meanOfScorings(scores), firstScore: scores[0] as number, samples: scores.length },
    ...{ reason, replies: JSON.stringify(scorings) },
  };
}

/** Reviewers who are a little stricter than the judge. */
function generatedGrades(scored: readonly EvaluationRow[], now: number): GradeRow[] {
  const random = seededRandom(GRADED);
  return shuffled(scored, random)
    .slice(0, GRADED)
    .map(({ projectKey, evaluatorId, version, answerKey, firstScore }, index) => ({
      ...{ id: `gr_demo${index}`, projectKey, evaluatorId, version, answerKey },
      grade: near(gradeOfScore(firstScore ?? 0) - 0.15, random() < 0.12 ? 4.5 : 1.2, random),
      ...{ gradedBy: "generated", drawnAt: now, gradedAt: now },
    }));
}

/** A switched-off evaluator, with scores and grades that no model or person gave. */
export async function fillDemoEvaluator(app: App, project: Project): Promise<void> {
  const evaluator = demoEvaluator(project);
  await writeProject(app, project.key, (tx) => saveEvaluator(tx, evaluator));
  const filter = { projectKey: project.key, sources: evaluator.sources, time: ALL_TIME };
  const scored: EvaluationRow[] = [];
  let last: AnswerRow | undefined;
  do {
    last = await writeProject(app, project.key, async (tx) => {
      const answers = await judgeableAnswers(tx, filter, ANSWERS_PER_WRITE, last && [last.at, last.key]);
      const drawn = answers.filter((answer) => drawFor(answer, evaluator));
      const rows = drawn.flatMap((answer) => generatedEvaluation(project, evaluator, answer));
      await admitToReview(app, tx, project, await changeScores(tx, drawn, () => saveEvaluations(tx, rows)), "judged");
      scored.push(...rows);
      return answers[ANSWERS_PER_WRITE - 1];
    });
  } while (last);
  const grades = generatedGrades(scored, app.now());
  await writeProject(app, project.key, (tx) =>
    tx.insertMany("grades", grades, { key: ["projectKey", "id"], action: "ignore" }),
  );
}
