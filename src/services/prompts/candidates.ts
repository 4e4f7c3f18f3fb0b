import { answerId } from "../../core/conversation/answer-id.ts";
import { UserError } from "../../core/errors.ts";
import type { AnswerSnapshot } from "../../core/evaluators/snapshot.ts";
import { sourcesFor } from "../../core/gate/purposes.ts";
import { CHECK_LIMITS, type Method } from "../../core/gate/types.ts";
import { seededRandom, shuffled } from "../../core/stats/random.ts";
import { answersByKey } from "../../store/answers.ts";
import { recentlyScored } from "../../store/prompts/candidates.ts";
import { pageOfRegressionSet } from "../../store/reviews/regression-set.ts";
import type { CheckRow, PairRow, Slot } from "../../store/schema/prompts.ts";
import type { Reader } from "../../store/store.ts";
import { firstEvaluatorFor } from "../evaluators/manage.ts";
import { loadSnapshot } from "../evaluators/snapshots.ts";

export type Candidate = Pick<PairRow, "answerKey" | "entryId" | "conversationId" | "answerId" | "userId"> &
  Pick<PairRow, "regression" | "counted"> & { ownModel: string | null };

export type Texts = Slot & Pick<CheckRow, "defaultHash" | "newHash">;

export async function requireJudges(
  reader: Reader,
  { projectKey, purpose }: Slot,
): Promise<{ source: AnswerSnapshot["source"]; evaluatorId: string }[]> {
  const sources = sourcesFor(purpose);
  const judges = [];
  for (const source of sources) {
    const evaluator = await firstEvaluatorFor(reader, projectKey, source);
    if (evaluator) judges.push({ source, evaluatorId: evaluator.id });
  }
  if (judges.length > 0) return judges;
  const message = `A check needs an evaluator, and none is enabled for ${sources.join(" or ")}. Add one under Evaluators.`;
  throw new UserError("unprocessable", message, { reason: "no_evaluator" });
}

/** The regression set, then the most recently scored answers, in the order in which they are to be fed. */
export async function drawCandidates(
  reader: Reader,
  texts: Texts,
  method: Method,
  had: readonly Pick<PairRow, "conversationId" | "regression">[] = [],
): Promise<Candidate[]> {
  const { projectKey, agent } = texts;
  const judges = await requireJudges(reader, texts);
  const quick = method === "quick";
  const size = quick ? CHECK_LIMITS.quickAnswers : CHECK_LIMITS.thoroughAnswers;
  const used = new Set(had.map(({ conversationId }) => conversationId));
  const filter = { projectKey, agent, sources: judges.map(({ source }) => source) };
  const entries = await pageOfRegressionSet(reader, filter, { limit: quick ? size : CHECK_LIMITS.regressionCases });
  const room = CHECK_LIMITS.regressionCases - had.filter((pair) => pair.regression).length;
  const cases = entries.items.filter(({ conversationId }) => !used.has(conversationId)).slice(0, room);

  const candidates = cases.map(({ id, answerKey, conversationId, answerId, userId, snapshot }): Candidate => {
    const counted = quick || !used.has(conversationId) ? 1 : 0;
    used.add(conversationId);
    const ownModel = (JSON.parse(snapshot) as AnswerSnapshot).model;
    return { answerKey, entryId: id, conversationId, answerId, userId, regression: 1, counted, ownModel };
  });
  const limit = size + used.size + cases.length;
  const others = (await recentlyScored(reader, texts, judges, { limit, onePerConversation: !quick }))
    .filter((row) => (quick ? cases.every(({ answerKey }) => answerKey !== row.key) : !used.has(row.conversationId)))
    .slice(0, size - candidates.filter(({ counted }) => counted).length);
  for (const { key, number, conversationId, userId, model } of others) {
    const ids = { answerKey: key, entryId: null, conversationId, answerId: answerId(conversationId, number), userId };
    candidates.push({ ...ids, regression: 0, counted: 1, ownModel: model });
  }
  const seed = Number.parseInt(texts.defaultHash.slice(0, 4) + texts.newHash.slice(0, 4), 16) + had.length;
  return quick ? candidates : shuffled(candidates, seededRandom(seed));
}

export interface Subject {
  snapshot: AnswerSnapshot;
  /** The reviewer's, on a regression case. */
  note: string | null;
}

/** What a pair asks. Undefined once its text is gone. */
export async function loadSubject(
  reader: Reader,
  projectKey: number,
  { entryId, answerKey }: Pick<PairRow, "entryId" | "answerKey">,
): Promise<Subject | undefined> {
  if (entryId !== null) {
    const [entry] = (await pageOfRegressionSet(reader, { projectKey, id: entryId }, { limit: 1 })).items;
    if (entry) return { snapshot: JSON.parse(entry.snapshot) as AnswerSnapshot, note: entry.note };
  }
  const [answer] = answerKey === null ? [] : await answersByKey(reader, [answerKey]);
  const loaded = answer && (await loadSnapshot(reader, answer));
  return loaded?.captured ? { snapshot: loaded.snapshot, note: null } : undefined;
}
