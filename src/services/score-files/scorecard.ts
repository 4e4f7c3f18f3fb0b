import { IdTable } from "../../core/conversation/id-table.ts";
import { splitTurns } from "../../core/conversation/turns.ts";
import { type Conversation, DEFAULT_NAME, SOURCES, type Source, type Turn } from "../../core/conversation/types.ts";
import { RULE_KEYS } from "../../core/rules/registry.ts";
import { scoreTurns } from "../../core/rules/score.ts";
import type { RuleKey, RuleScores, RuleSettings, Signal, TurnScore } from "../../core/rules/types.ts";
import { type AnswerTotals, type ToolTotals, Totals } from "./totals.ts";

export interface ScoredAnswer {
  id: string;
  rules: { score: number | null } & RuleScores;
  /** Those of a personal chat have only their kind. */
  signals: (Signal | Pick<Signal, "kind">)[];
}

export interface Origin {
  file: string;
  line: number;
  /** The record has an id of its own. Two without one may be two chats that went alike, so both count. */
  named: boolean;
}

export interface WorstAnswer {
  origin: Origin;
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

/** A conversation's turns, and its source in the light of earlier copies. */
export interface ReadTurns {
  source: Source;
  turns: Turn[];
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
  async add(conversation: Conversation, origin: Origin, onAnswer?: (answer: ScoredAnswer) => void): Promise<ReadTurns> {
    const { id } = conversation;
    const known = origin.named ? SOURCES[this.sources.get(id, 0) - 1] : undefined;
    const source: Source = known === "personal_chat" ? known : (conversation.source ?? known ?? "team_chat");
    const personal = source === "personal_chat";
    if (origin.named) this.sources.set(id, 0, SOURCES.indexOf(source) + 1);
    if (known) this.repeated += 1;
    else this.conversations += 1;
    if (known && personal) this.worst = this.worst.filter((answer) => answer.conversationId !== id);

    const { opening, turns } = splitTurns(conversation.messages);
    const context = { source, agent: conversation.agent ?? DEFAULT_NAME, opening, facts: conversation.facts };
    const scores = await scoreTurns(turns, context, () => this.settings);
    for (let position = 1; position <= turns.length; position++) {
      const [turn, score] = [turns[position - 1] as Turn, scores[position - 1] as TurnScore];
      if (!this.totals.add(origin.named ? id : undefined, position, turn, score, position === turns.length)) continue;
      const answerId = `${id}:${position}`;
      if (known) this.worst = this.worst.filter((answer) => answer.id !== answerId);
      if (!personal) this.considerForWorst({ id: answerId, conversationId: id, origin }, turn, score);
      onAnswer?.({
        id: answerId,
        rules: { score: score.score, ...score.rules },
        signals: personal ? score.signals.map(({ kind }) => ({ kind })) : score.signals,
      });
    }
    return { source, turns };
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
    answer: Pick<WorstAnswer, "id" | "conversationId" | "origin">,
    { question }: Turn,
    { score, rules, findings }: TurnScore,
  ): void {
    if (score === null || score >= (this.worst[WORST_KEPT - 1]?.score ?? 100)) return;
    const reasons = RULE_KEYS.flatMap((rule) => {
      const ruleScore = rules[rule];
      return ruleScore === null || ruleScore === 100 ? [] : [{ rule, score: ruleScore, finding: findings[rule] }];
    });
    this.worst.push({ ...answer, score, question: question.slice(0, 500), reasons });
    this.worst = this.worst.sort((a, b) => a.score - b.score).slice(0, WORST_KEPT);
  }
}
