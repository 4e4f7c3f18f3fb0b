import { evaluatorRequest } from "../../core/evaluators/request.ts";
import { scoreOfGrade } from "../../core/evaluators/scale.ts";
import { judgedReplay, replayOf } from "../../core/gate/replay.ts";
import type { PairStatus } from "../../core/gate/types.ts";
import { cut } from "../../core/judging/cut.ts";
import { withoutThinking } from "../../core/judging/read-reply.ts";
import { type Failed, totalTokens } from "../../models/types.ts";
import { snapshotBytes } from "../../store/batches/conversations.ts";
import type { Evaluator } from "../../store/evaluators/evaluators.ts";
import { type Job, type JobOutcome, MAX_ATTEMPTS } from "../../store/jobs/types.ts";
import { type Project, projectByKey } from "../../store/projects.ts";
import { checkById } from "../../store/prompts/checks.ts";
import { pairAt, savePairs } from "../../store/prompts/pairs.ts";
import { versionWith } from "../../store/prompts/prompts.ts";
import type { CheckRow, PairRow } from "../../store/schema/prompts.ts";
import { withinMemory } from "../batches/within-memory.ts";
import type { App } from "../context.ts";
import { criteriaOf } from "../evaluators/ask.ts";
import { firstEvaluatorFor } from "../evaluators/manage.ts";
import { complete, judge, type NotCalled } from "../models/call.ts";
import { maskNote, maskText } from "../privacy/masking.ts";
import { advance, readPairKey } from "./advance.ts";
import { loadSubject, type Subject } from "./candidates.ts";
import { SIDES, type Side, textOf, withText } from "./pair-text.ts";

const MAX_TEXT_LENGTH = 20_000;
const MAX_REASON_LENGTH = 2000;
const CALLED_A_TOOL = "The model called a tool, which a check cannot run.";

/** Why a pair gets no further for now. */
type Halt = { retryAt: number } | { error: string; spent?: number };

interface Work {
  app: App;
  job: Job;
  project: Project;
  check: CheckRow;
  pair: PairRow;
  subject: Subject;
}

function haltOf(outcome: Failed | NotCalled): Halt {
  if (outcome.status === "wait") return { retryAt: outcome.retryAt };
  return { error: outcome.error, spent: outcome.status === "failed" ? totalTokens(outcome.tokens) : 0 };
}

/** Changes the pair as it is now. When that finishes it, the check moves on in the same transaction. */
function update(app: App, job: Job, change: (pair: PairRow) => PairRow): Promise<void> {
  const { checkId, position } = readPairKey(job.key);
  return app.store.write(job.projectKey, async (tx) => {
    const check = await checkById(tx, job.projectKey, checkId);
    const before = check && (await pairAt(tx, check, position));
    if (!check || (before?.status !== "running" && before?.status !== "waiting")) return;
    const pair = change(before);
    await savePairs(tx, [pair]);
    if (pair.status !== before.status && check.status === "running") await advance(tx, check, app.now());
  });
}

/** A pair that was called off meanwhile stays open, and keeps what it has for later. */
function finish(app: App, job: Job, status: PairStatus, error?: string, spent = 0): Promise<void> {
  return update(app, job, (pair) => {
    const paid = { ...pair, spentTokens: pair.spentTokens + spent };
    if (pair.status !== "running") return paid;
    return withText({ ...paid, status: pair.conversationId === null ? "dropped" : status }, { error });
  });
}

async function answer({ app, job, project, check, pair, subject }: Work, side: Side): Promise<Halt | undefined> {
  const prompt = await versionWith(app.store, { projectKey: project.key, hash: check[`${side}Hash`] });
  if (!prompt) return { error: "The prompt was deleted." };
  const { messages, missingVariables } = replayOf(prompt.text, subject.snapshot);
  const { providerId, model } = pair;
  const outcome = await complete(app, project, messages, { purpose: "check", providerId, model, signal: job.signal });
  if (outcome.status !== "ok") return haltOf(outcome);
  const tokens = totalTokens(outcome.tokens);
  // What the provider held back or cut short says nothing about the prompt.
  const unusable = outcome.unusable?.message ?? (outcome.toolCalls.length > 0 ? CALLED_A_TOOL : undefined);
  if (unusable)
    return { error: `No answer under the ${side} prompt. ${await maskText(app, project, unusable)}`, spent: tokens };
  const said = await maskText(app, project, withoutThinking(outcome.text));
  const question = await maskText(app, project, subject.snapshot.question);
  const note = await maskNote(app, project, subject.note);
  await update(app, job, (now) => {
    const text = textOf(now);
    const paid = { ...now, spentTokens: now.spentTokens + tokens };
    if (text[side]?.answer !== undefined) return paid;
    return withText(
      { ...paid, [`${side}Tokens`]: tokens },
      {
        question: cut(question, MAX_TEXT_LENGTH),
        note,
        missingVariables: [...new Set([...(text.missingVariables ?? []), ...missingVariables])],
        [side]: { answer: cut(said, MAX_TEXT_LENGTH) },
      },
    );
  });
  return undefined;
}

const scorerOf = ({ id, version }: Evaluator): string => `${id}@${version}`;

/** Each answer is judged alone, by the request that any answer gets, so nothing tells the judge whose it is. */
async function score(work: Work, side: Side, evaluator: Evaluator): Promise<Halt | undefined> {
  const { app, job, project, check, pair, subject } = work;
  const present = await versionWith(app.store, { projectKey: project.key, hash: check.defaultHash });
  if (!present) return { error: "The prompt was deleted." };
  const judged = judgedReplay(present.text, subject.snapshot, textOf(pair)[side]?.answer ?? "");
  const request = evaluatorRequest(await criteriaOf(app.store, evaluator), judged, subject.note);
  const { providerId, model } = evaluator;
  const outcome = await judge(app, project, request, { purpose: "check", providerId, model, signal: job.signal });
  if (outcome.status !== "ok") return haltOf(outcome);
  const scorer = scorerOf(evaluator);
  await update(app, job, (now) => {
    const known = textOf(now)[side];
    const paid = { ...now, spentTokens: now.spentTokens + totalTokens(outcome.tokens) };
    if (known?.scorer === scorer) return paid;
    const reason = cut(outcome.reply.reason, MAX_REASON_LENGTH);
    const scored = { ...paid, [`${side}Score`]: scoreOfGrade(outcome.reply.score) };
    return withText(scored, { [side]: { ...known, reason, scorer, cut: request.cut || undefined } });
  });
  return undefined;
}

/** The calls that a pair needs next: first both answers, then both scores, by the same version of one evaluator. */
async function nextCalls(work: Work): Promise<(Halt | undefined)[]> {
  const { source, agent } = work.subject.snapshot;
  const evaluator = await firstEvaluatorFor(work.app.store, work.project.key, source, agent);
  if (!evaluator) return [{ error: "No evaluator is enabled for this answer's source any more." }];
  const text = textOf(work.pair);
  // Neither side is always asked first.
  const sides = work.pair.position % 2 === 0 ? SIDES : SIDES.toReversed();
  const unanswered = sides.filter((side) => text[side]?.answer === undefined);
  if (unanswered.length > 0) return Promise.all(unanswered.map((side) => answer(work, side)));
  const unscored = sides.filter((side) => text[side]?.scorer !== scorerOf(evaluator));
  return Promise.all(unscored.map((side) => score(work, side, evaluator)));
}

async function goOn(app: App, job: Job): Promise<JobOutcome | undefined> {
  const { checkId, position } = readPairKey(job.key);
  for (;;) {
    // Read for each step, so that nothing more is sent once the pair is called off or its text erased.
    const project = await projectByKey(app.store, job.projectKey);
    const check = await checkById(app.store, job.projectKey, checkId);
    const pair = check && (await pairAt(app.store, check, position));
    if (!project || !check || pair?.status !== "running") return undefined;
    const subject = await loadSubject(app.store, project.key, pair);
    if (!subject) return void (await finish(app, job, "dropped"));

    const halts = await nextCalls({ app, job, project, check, pair, subject });
    if (halts.length === 0) return void (await finish(app, job, "scored"));
    const faults = halts.flatMap((halt) => (halt && "error" in halt ? [halt] : []));
    const spent = faults.reduce((sum, fault) => sum + (fault.spent ?? 0), 0);
    if (faults[0]) return void (await finish(app, job, "lost", faults[0].error, spent));
    const wait = halts.find((halt) => halt && "retryAt" in halt);
    if (wait) return wait as JobOutcome;
  }
}

async function bytesOfPair({ store }: App, job: Job): Promise<number> {
  const { checkId, position } = readPairKey(job.key);
  const check = await checkById(store, job.projectKey, checkId);
  const answerKey = check && (await pairAt(store, check, position))?.answerKey;
  return answerKey ? snapshotBytes(store, answerKey) : 0;
}

/** Loses a pair whose job can no longer run, so that its check goes on. */
export const abandonPair = (app: App, job: Job, error: string): Promise<void> => finish(app, job, "lost", error);

/** Answers and scores one pair. Each call's result is stored at once, so a repeat goes on where it stopped. */
export async function runPair(app: App, job: Job): Promise<JobOutcome | undefined> {
  try {
    return await withinMemory(app, await bytesOfPair(app, job), () => goOn(app, job));
  } catch (error) {
    // A job that gave up would block every pair after it.
    if (job.attempt < MAX_ATTEMPTS || job.signal.aborted) throw error;
    app.log.error({ err: error }, "A pair of a check failed");
    return void (await finish(app, job, "lost", "Something went wrong. The server's log has the cause."));
  }
}
