import type { Edit } from "../../api/edits.ts";
import type { EvaluatorChanges, EvaluatorView, ListedEvaluator, NewEvaluator } from "../../api/evaluators.ts";
import type { Source } from "../../core/conversation/types.ts";
import { isoTime } from "../../core/days.ts";
import { refuseStale } from "../../core/edits/stale.ts";
import { found, UserError } from "../../core/errors.ts";
import { EVALUATOR_LIMITS } from "../../core/evaluators/defaults.ts";
import { addScoreSums, NO_SCORES } from "../../core/insights/measures.ts";
import { summarise } from "../../core/insights/scores.ts";
import { countEvaluations } from "../../store/evaluators/evaluations.ts";
import { type Evaluator, evaluatorById, evaluatorsOf, saveEvaluator } from "../../store/evaluators/evaluators.ts";
import { rollupFilter } from "../../store/filters.ts";
import type { Project } from "../../store/projects.ts";
import { sumScores } from "../../store/rollups.ts";
import type { Reader, Tx } from "../../store/store.ts";
import { audit } from "../access/audit.ts";
import { type Actor, type App, writeProject } from "../context.ts";
import { newId } from "../ids.ts";
import { requireProvider } from "./ask.ts";

const JUDGED_BY = ["rubric", "providerId", "model", "temperature"] as const;

export function evaluatorView({ projectKey, position, deletedAt, ...evaluator }: Evaluator): EvaluatorView {
  return { ...evaluator, createdAt: isoTime(evaluator.createdAt), updatedAt: isoTime(evaluator.updatedAt) };
}

export const readsSource = (evaluator: Evaluator, source: Source): boolean =>
  evaluator.sources.some((each) => each === source);

export async function requireEvaluator(reader: Reader, projectKey: number, id: string): Promise<Evaluator> {
  return found(await evaluatorById(reader, projectKey, id), `evaluator ${id}`);
}

/** The oldest enabled evaluator that reads this source. */
export async function firstEvaluatorFor(
  reader: Reader,
  projectKey: number,
  source: Source,
): Promise<Evaluator | undefined> {
  return (await evaluatorsOf(reader, projectKey, "enabled")).find((evaluator) => readsSource(evaluator, source));
}

export async function evaluatorsWithScores(app: App, project: Project): Promise<ListedEvaluator[]> {
  const { slow } = app.store;
  const scorers = await sumScores(slow, rollupFilter(project, {}, app.now()), "scorer", ["value"]);
  const listed = (await evaluatorsOf(app.store, project.key)).map(async (evaluator) => {
    const versions = scorers.filter(({ value }) => value.startsWith(`${evaluator.id}@`));
    const { evaluatorCount: scored, estimate } = summarise(versions.reduce(addScoreSums, NO_SCORES));
    const { count: pending } = await countEvaluations(slow, project.key, evaluator.id, "pending");
    const { count: failed } = await countEvaluations(slow, project.key, evaluator.id, "failed");
    return { ...evaluatorView(evaluator), scored, estimate, pending, failed };
  });
  return Promise.all(listed);
}

async function refuseTakenName(tx: Tx, { projectKey, id, name }: Evaluator): Promise<void> {
  const others = (await evaluatorsOf(tx, projectKey)).filter((other) => other.id !== id);
  if (others.some((other) => other.name.toLowerCase() === name.toLowerCase())) {
    throw new UserError("conflict", `name: there is already an evaluator called ${name}.`);
  }
}

export function addEvaluator(app: App, projectKey: number, actor: Actor, fields: NewEvaluator): Promise<Evaluator> {
  return writeProject(app, projectKey, async (tx, project) => {
    const all = await evaluatorsOf(tx, projectKey, "withDeleted");
    if (all.filter((each) => each.deletedAt === null).length >= EVALUATOR_LIMITS.perProject) {
      throw new UserError(
        "unprocessable",
        `A project has at most ${EVALUATOR_LIMITS.perProject} evaluators. Delete one first; its scores stay.`,
      );
    }
    const now = app.now();
    const evaluator: Evaluator = {
      id: newId("ev"),
      ...fields,
      language: fields.language ?? actor.language ?? "en",
      ...{ projectKey, version: 1, position: all.length, createdAt: now, updatedAt: now, deletedAt: null },
    };
    await refuseTakenName(tx, evaluator);
    await requireProvider(tx, projectKey, evaluator.providerId);
    await saveEvaluator(tx, evaluator);
    await audit(tx, project, actor, "evaluator.created", { id: evaluator.id, name: evaluator.name });
    return evaluator;
  });
}

export function changeEvaluator(
  app: App,
  projectKey: number,
  actor: Actor,
  id: string,
  edit: Edit<EvaluatorChanges>,
): Promise<Evaluator> {
  const { base, ...changes } = edit;
  return writeProject(app, projectKey, async (tx, project) => {
    const before = await requireEvaluator(tx, projectKey, id);
    // Flipping its switch is not saving it, and leaves its language alone.
    const saved = Object.keys(changes).some((field) => field !== "enabled");
    const language = changes.language ?? (saved ? actor.language : undefined) ?? before.language;
    const evaluator: Evaluator = { ...before, ...changes, language, updatedAt: app.now() };
    refuseStale(edit, evaluatorView(before), evaluatorView(evaluator));
    if (JUDGED_BY.some((field) => evaluator[field] !== before[field])) evaluator.version += 1;
    await refuseTakenName(tx, evaluator);
    if (evaluator.providerId !== before.providerId) await requireProvider(tx, projectKey, evaluator.providerId);
    await saveEvaluator(tx, evaluator);
    const { name, version, enabled, samplePercent } = evaluator;
    await audit(tx, project, actor, "evaluator.changed", { id, name, version, enabled, samplePercent });
    return evaluator;
  });
}

export function removeEvaluator(app: App, projectKey: number, actor: Actor, id: string): Promise<void> {
  return writeProject(app, projectKey, async (tx, project) => {
    const evaluator = await requireEvaluator(tx, projectKey, id);
    await saveEvaluator(tx, { ...evaluator, enabled: false, deletedAt: app.now() });
    await audit(tx, project, actor, "evaluator.deleted", { id, name: evaluator.name });
  });
}
