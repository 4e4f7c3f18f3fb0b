import { splitTurns } from "../../core/conversation/turns.ts";
import { type Conversation, DEFAULT_NAME, SOURCES, type Source, type Turn } from "../../core/conversation/types.ts";
import { scoreTurns } from "../../core/rules/score.ts";
import {
  RULE_KEYS,
  type RuleKey,
  type RuleScores,
  type RuleSettings,
  type Signal,
  type TurnScore,
} from "../../core/rules/types.ts";
import { IdTable } from "./id-table.ts";
import { type AnswerTotals, type ToolTotals, Totals } from "./totals.ts";

export interface ScoredAnswer {
  id: string;
  rules: { score: number | null } & RuleScores;
  /** Those of a personal chat have only their kind. */
  signals: (Signal | Pick<Signal, "kind">)[];
}

export interface WorstAnswer {
  id: string;
  conversationId: string;
  score: number;
  question: string;
  reasons: { rule: RuleKey; score: number; finding: string }[];
}

export interface ScoreSummary extends AnswerTotals {
  conversations: number;
  /** Records whose id an earlier record had. */
  repeated: number;
  failingTools: ToolTotals[];
  worst: WorstAnswer[];
}

const SHOWN = 5;
/** More than are shown, since a later copy may mend one or make it personal. */
const WORST_KEPT = 50;

/** Scores conversations without a store, and keeps what a summary needs. */
export class Scorecard {
  conversations = 0;
  private repeated = 0;
  private readonly totals = new Totals();
  /** Each conversation's source, as its place in SOURCES counted from 1. */
  private readonly sources = new IdTable();
  private worst: WorstAnswer[] = [];

  constructor(private readonly settings: RuleSettings) {}

  /** Scores a conversation, and gives `onAnswer` each answer that is new or whose result has changed. */
  async add(conversation: Conversation, onAnswer?: (answer: ScoredAnswer) => void): Promise<void> {
    const { id } = conversation;
    const known = SOURCES[this.sources.get(id, 0) - 1];
    const source: Source = known === "personal_chat" ? known : (conversation.source ?? known ?? "team_chat");
    const personal = source === "personal_chat";
    this.sources.set(id, 0, SOURCES.indexOf(source) + 1);
    if (known) this.repeated += 1;
    else this.conversations += 1;
    if (known && personal) this.worst = this.worst.filter((answer) => answer.conversationId !== id);

    const { opening, turns } = splitTurns(conversation.messages);
    const context = { source, agent: conversation.agent ?? DEFAULT_NAME, opening, facts: conversation.facts };
    const scores = await scoreTurns(turns, context, () => this.settings);
    for (let position = 1; position <= turns.length; position++) {
      const [turn, score] = [turns[position - 1] as Turn, scores[position - 1] as TurnScore];
      if (!this.totals.add(id, position, turn, score, position === turns.length)) continue;
      const answerId = `${id}:${position}`;
      if (known) this.worst = this.worst.filter((answer) => answer.id !== answerId);
      if (!personal) this.considerForWorst(answerId, id, turn, score);
      onAnswer?.({
        id: answerId,
        rules: { score: score.score, ...score.rules },
        signals: personal ? score.signals.map(({ kind }) => ({ kind })) : score.signals,
      });
    }
  }

  summary(): ScoreSummary {
    return {
      conversations: this.conversations,
      ...this.totals.result(),
      repeated: this.repeated,
      failingTools: this.totals.failingTools(SHOWN),
      worst: this.worst.slice(0, SHOWN),
    };
  }

  private considerForWorst(
    id: string,
    conversationId: string,
    { question }: Turn,
    { score, rules, findings }: TurnScore,
  ): void {
    if (score === null || score >= (this.worst[WORST_KEPT - 1]?.score ?? 100)) return;
    const reasons = RULE_KEYS.flatMap((rule) => {
      const ruleScore = rules[rule];
      return ruleScore === null || ruleScore === 100 ? [] : [{ rule, score: ruleScore, finding: findings[rule] }];
    });
    this.worst.push({ id, conversationId, score, question: question.slice(0, 500), reasons });
    this.worst = this.worst.sort((a, b) => a.score - b.score).slice(0, WORST_KEPT);
  }
}
