import { IdTable } from "../../core/conversation/id-table.ts";
import type { Turn } from "../../core/conversation/types.ts";
import { RULE_KEYS, SIGNAL_KINDS } from "../../core/rules/registry.ts";
import type { RuleKey, RuleScores, SignalKind, TurnScore } from "../../core/rules/types.ts";

export interface AnswerTotals {
  answers: number;
  toolCalls: number;
  toolErrors: number;
  rulesMean: number | null;
  rules: Record<RuleKey, { mean: number | null; count: number }>;
  /** The answers that show each signal. */
  signals: Record<SignalKind, number>;
}

export interface ToolTotals {
  name: string;
  calls: number;
  errors: number;
}

/** All that an answer adds to the totals. Answers that add the same share one. */
interface Outcome {
  score: number | null;
  rules: RuleScores;
  signals: SignalKind[];
  messages: number;
  toolCalls: number;
  /** The tool of each failed call. */
  failed: string[];
  answers: number;
}

/** Past this many names, which no real agent has, further tools count only in the totals. */
const MOST_TOOLS = 10_000;

/** Totals in which a later copy of an answer replaces the earlier one. It keeps no text. */
export class Totals {
  private readonly outcomes: Outcome[] = [];
  private readonly outcomeNumbers = new Map<string, number>();
  private readonly outcomeOfAnswer = new IdTable();
  private readonly callsByTool = new Map<string, number>();

  /**
   * False where this changes nothing: the answer is known with the same result, or in a fuller form.
   * Without `conversationId` the answer is always new.
   */
  add(conversationId: string | undefined, position: number, turn: Turn, score: TurnScore, isLast: boolean): boolean {
    const known = conversationId === undefined ? 0 : this.outcomeOfAnswer.get(conversationId, position);
    const earlier = known === 0 ? undefined : this.outcomes[known - 1];
    // An older copy can stop in the middle of its last turn.
    if (earlier && isLast && turn.messages.length < earlier.messages) return false;
    const number = this.outcomeNumberOf(turn, score);
    const outcome = this.outcomes[number - 1] as Outcome;
    if (outcome === earlier) return false;
    if (earlier) earlier.answers -= 1;
    outcome.answers += 1;
    if (conversationId !== undefined) this.outcomeOfAnswer.set(conversationId, position, number);
    this.addCalls(turn, earlier?.toolCalls ?? 0);
    return true;
  }

  result(): AnswerTotals {
    const sum = (amountOf: (outcome: Outcome) => number): number =>
      this.outcomes.reduce((total, outcome) => total + amountOf(outcome) * outcome.answers, 0);
    const average = (scoreOf: (outcome: Outcome) => number | null): { mean: number | null; count: number } => {
      const count = sum((outcome) => Number(scoreOf(outcome) !== null));
      return { mean: count === 0 ? null : sum((outcome) => scoreOf(outcome) ?? 0) / count, count };
    };
    const rules = RULE_KEYS.map((key) => [key, average((outcome) => outcome.rules[key])]);
    const signals = SIGNAL_KINDS.map((kind) => [kind, sum((outcome) => Number(outcome.signals.includes(kind)))]);
    return {
      answers: sum(() => 1),
      toolCalls: sum((outcome) => outcome.toolCalls),
      toolErrors: sum((outcome) => outcome.failed.length),
      rulesMean: average((outcome) => outcome.score).mean,
      rules: Object.fromEntries(rules),
      signals: Object.fromEntries(signals),
    };
  }

  failingTools(most: number): ToolTotals[] {
    const errorsByTool = new Map<string, number>();
    for (const { failed, answers } of this.outcomes) {
      for (const name of failed) if (answers > 0) errorsByTool.set(name, (errorsByTool.get(name) ?? 0) + answers);
    }
    return [...errorsByTool]
      .map(([name, errors]) => ({ name, calls: Math.max(errors, this.callsByTool.get(name) ?? 0), errors }))
      .sort((a, b) => b.errors - a.errors || a.calls - b.calls)
      .slice(0, most);
  }

  private outcomeNumberOf(turn: Turn, { score, rules, signals }: TurnScore): number {
    const failed: string[] = [];
    for (const call of turn.toolCalls) if (call.status === "error") failed.push(call.name);
    const kinds =
      signals.length === 0 ? [] : SIGNAL_KINDS.filter((kind) => signals.some((signal) => signal.kind === kind));
    let key = `${turn.messages.length} ${turn.toolCalls.length} ${failed.length === 0 ? "" : JSON.stringify(failed)} ${kinds.length === 0 ? "" : kinds}`;
    for (const rule of RULE_KEYS) key += rules[rule] === null ? " " : ` ${rules[rule]}`;
    let number = this.outcomeNumbers.get(key);
    if (number === undefined) {
      const counts = { messages: turn.messages.length, toolCalls: turn.toolCalls.length, failed };
      number = this.outcomes.push({ score, rules, signals: kinds, ...counts, answers: 0 });
      this.outcomeNumbers.set(key, number);
    }
    return number;
  }

  private addCalls({ toolCalls }: Turn, alreadyCounted: number): void {
    for (const { name } of alreadyCounted === 0 ? toolCalls : toolCalls.slice(alreadyCounted)) {
      const calls = this.callsByTool.get(name) ?? 0;
      if (calls > 0 || this.callsByTool.size < MOST_TOOLS) this.callsByTool.set(name, calls + 1);
    }
  }
}
