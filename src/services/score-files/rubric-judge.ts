import { setMaxListeners } from "node:events";
import { DEFAULT_SETTINGS } from "../../api/settings.ts";
import { answerId } from "../../core/conversation/answer-id.ts";
import { type Fingerprint, fingerprintOf, startsWith } from "../../core/conversation/fingerprint.ts";
import { type Conversation, DEFAULT_NAME } from "../../core/conversation/types.ts";
import { type Criteria, evaluatorRequest } from "../../core/evaluators/request.ts";
import { drawAnswer } from "../../core/evaluators/sampling.ts";
import { meanOfScorings, needsAnotherScoring, scoreOfGrade } from "../../core/evaluators/scale.ts";
import { SKIP_REASONS } from "../../core/evaluators/skips.ts";
import { EARLIER_TURNS, type JudgedAnswer, snapshotOf } from "../../core/evaluators/snapshot.ts";
import { DEFAULT_CONCURRENCY } from "../../core/judging/providers.ts";
import { clusterEstimate, type Estimate } from "../../core/stats/cluster-mean.ts";
import { judge } from "../../models/client.ts";
import type { Connection } from "../../models/types.ts";
import type { Origin, ReadTurns, ScoredAnswer } from "./scorecard.ts";

const SHOWN = 5;
/** Stands for the evaluator's id in the draw, so that two rubrics are tried on the same sample. */
const DRAW_NAME = "rubric";

interface FileEvaluation {
  status: "scored" | "skipped" | "failed";
  score: number | null;
  samples: number;
  reason: string;
}

interface Entry {
  id: string;
  fingerprint: Fingerprint;
  chance: number;
  firstScore?: number;
  /** Undefined while the judge is at work. */
  evaluation?: FileEvaluation;
}

export interface JudgedSummary {
  evaluatorMean: number | null;
  evaluatorCount: number;
  estimate: Estimate | null;
  judge: {
    failed: number;
    /** Why it first failed. */
    error: string | null;
    inputTokens: number;
    outputTokens: number;
    lowest: { id: string; score: number; reason: string }[];
  };
}

const skipped = (reason: string): FileEvaluation => ({ status: "skipped", score: null, samples: 0, reason });
const PERSONAL = { evaluation: skipped("A personal chat is never judged.") };
const NOT_DRAWN = { evaluation: skipped(SKIP_REASONS.not_drawn) };
const NOT_CAPTURED = { evaluation: skipped(SKIP_REASONS.not_captured) };

/** Scores the answers of files as an evaluator would, with no store. It holds the text of few answers at a time. */
export class RubricJudge {
  /** The drawn answers of each conversation, by position. A later copy of one replaces the earlier. */
  private readonly conversations = new Map<string | symbol, Map<number, Entry>>();
  private readonly running = new Set<Promise<unknown>>();
  private readonly lines: { answer: ScoredAnswer; of: Pick<Entry, "evaluation"> }[] = [];
  private readonly tokens = { inputTokens: 0, outputTokens: 0 };
  private readonly cancelled = new AbortController();

  constructor(
    private readonly connection: Connection,
    private readonly criteria: Criteria,
    private readonly samplePercent: number,
  ) {
    setMaxListeners(0, this.cancelled.signal);
  }

  /** Starts judging a conversation. `takeFinished` gives back those in `toReport`, with their evaluations. */
  async add(
    conversation: Conversation,
    origin: Origin,
    { source, turns }: ReadTurns,
    toReport: ScoredAnswer[],
  ): Promise<void> {
    const key = origin.named ? conversation.id : Symbol();
    const entries = this.conversations.get(key) ?? new Map<number, Entry>();
    const context = { agent: conversation.agent ?? DEFAULT_NAME, source, facts: conversation.facts };
    const reports = new Map(toReport.map((answer) => [answer.id, answer]));
    for (const [index, turn] of turns.entries()) {
      const id = answerId(conversation.id, index + 1);
      const draw = drawAnswer({ id, rating: turn.rating ?? null }, DRAW_NAME, this.samplePercent);
      const unjudged =
        source === "personal_chat" ? PERSONAL : turn.captured && !turn.stepsMissing ? undefined : NOT_CAPTURED;
      if (draw && !unjudged) {
        const known = entries.get(index);
        const fingerprint = fingerprintOf(turn);
        const chance = Math.max(draw.chance, known?.chance ?? 0);
        // An older copy can stop in the middle of a turn.
        if (known && (known.fingerprint.text === fingerprint.text || startsWith(known.fingerprint, fingerprint))) {
          known.chance = chance;
        } else {
          const entry = { id, fingerprint, chance };
          entries.set(index, entry);
          await this.start(entry, snapshotOf(turn, turns.slice(Math.max(0, index - EARLIER_TURNS), index), context));
        }
      }
      const answer = reports.get(id);
      if (answer) this.lines.push({ answer, of: unjudged ?? entries.get(index) ?? NOT_DRAWN });
    }
    if (source === "personal_chat") this.conversations.delete(key);
    else if (entries.size > 0) this.conversations.set(key, entries);
  }

  /** In the order of the files. */
  takeFinished(): (ScoredAnswer & Pick<Entry, "evaluation">)[] {
    const waiting = this.lines.findIndex(({ of }) => !of.evaluation);
    const finished = this.lines.splice(0, waiting < 0 ? this.lines.length : waiting);
    return finished.map(({ answer, of }) => ({ ...answer, evaluation: of.evaluation }));
  }

  async finish(): Promise<void> {
    await Promise.all(this.running);
  }

  cancel(): void {
    this.cancelled.abort();
  }

  summary(): JudgedSummary {
    const sums = { clusters: 0, sum: 0, weight: 0, ss: 0, sw: 0, ww: 0 };
    const scored: JudgedSummary["judge"]["lowest"] = [];
    const errors: string[] = [];
    for (const entries of this.conversations.values()) {
      let [sum, weight] = [0, 0];
      for (const { id, chance, firstScore, evaluation } of entries.values()) {
        if (evaluation?.status === "failed") errors.push(evaluation.reason);
        if (firstScore === undefined || typeof evaluation?.score !== "number") continue;
        scored.push({ id, score: evaluation.score, reason: evaluation.reason });
        sum += firstScore / chance;
        weight += 1 / chance;
      }
      sums.clusters += weight > 0 ? 1 : 0;
      sums.sum += sum;
      sums.weight += weight;
      sums.ss += sum * sum;
      sums.sw += sum * weight;
      sums.ww += weight * weight;
    }
    const lowest = scored.filter(({ score }) => score < 100).sort((a, b) => a.score - b.score);
    return {
      evaluatorMean: scored.length > 0 ? meanOfScorings(scored.map(({ score }) => score)) : null,
      evaluatorCount: scored.length,
      estimate: clusterEstimate(sums),
      judge: { failed: errors.length, error: errors[0] ?? null, ...this.tokens, lowest: lowest.slice(0, SHOWN) },
    };
  }

  /** Resolves once there is room for another answer. */
  private async start(entry: Entry, judged: JudgedAnswer): Promise<void> {
    const run = this.evaluate(entry, judged).finally(() => this.running.delete(run));
    // After `cancel` nobody waits for it.
    run.catch(() => {});
    this.running.add(run);
    while (this.running.size >= 2 * (this.connection.concurrency ?? DEFAULT_CONCURRENCY))
      await Promise.race(this.running);
  }

  private async evaluate(entry: Entry, judged: JudgedAnswer): Promise<void> {
    const request = evaluatorRequest(this.criteria, judged);
    const scores: number[] = [];
    let reason: string | undefined;
    do {
      const outcome = await judge(this.connection, request, { signal: this.cancelled.signal });
      this.tokens.inputTokens += outcome.tokens.inputTokens;
      this.tokens.outputTokens += outcome.tokens.outputTokens;
      reason ??= outcome.status === "ok" ? outcome.reply.reason : outcome.error;
      if (outcome.status !== "ok") break;
      scores.push(scoreOfGrade(outcome.reply.score));
    } while (needsAnotherScoring(scores, DEFAULT_SETTINGS.reviewThreshold));
    entry.firstScore = scores[0];
    const score = scores.length > 0 ? meanOfScorings(scores) : null;
    entry.evaluation = { status: score === null ? "failed" : "scored", score, samples: scores.length, reason };
  }
}
