import type { Rating, Source } from "../conversation/types.ts";
import { RULE_KEYS, SIGNAL_KINDS, signalBit } from "../rules/registry.ts";
import type { Handoff, RuleScores } from "../rules/types.ts";
import {
  EVERY,
  emptyScoresCell,
  emptyTotalsCell,
  type Facet,
  SCORE_MEASURES,
  type ScoresCell,
  TOTAL_MEASURES,
  type Totals,
  type TotalsCell,
} from "./measures.ts";

/**
 * Answers of one conversation are alike, so intervals treat them as a cluster. A cluster is one day's answers within a
 * run of this many, which bounds what must be read to keep its sums exact however long the conversation grows.
 */
export const CLUSTER_SIZE = 50;

/** The number of the first answer in the same cluster. */
export function clusterStart(number: number): number {
  return number - ((number - 1) % CLUSTER_SIZE);
}

interface Labels {
  day: string;
  agent: string;
  environment: string;
  source: Source;
  tags: string;
}

export interface AnswerFacts extends Labels, RuleScores {
  key: number;
  conversationKey: number;
  number: number;
  channel: string;
  model: string | null;
  promptKey: string | null;
  promptVersion: string | null;
  skill: string | null;
  inputTokens: number | null;
  outputTokens: number | null;
  cachedInputTokens: number | null;
  latencyMs: number | null;
  handoff: Handoff | null;
  tools: string;
  signals: number;
  rating: Rating | null;
  rulesVersion: string;
  rulesScore: number | null;
}

export interface Judgement {
  evaluatorId: string;
  version: string;
  score: number;
  firstScore: number;
  chance: number;
}

/** The scored evaluations of each answer, by its key. */
export type Judgements = ReadonlyMap<number, readonly Judgement[]>;
export type ToolUse = [name: string, calls: number, failed: number];

export function promptLabel({
  promptKey,
  promptVersion,
}: Pick<AnswerFacts, "promptKey" | "promptVersion">): string | null {
  return promptKey === null || promptVersion === null ? promptKey : `${promptKey}@${promptVersion}`;
}

interface ScoreEntry {
  sums: ScoresCell;
  /** The open cluster's own sums, and which cluster that is. */
  cluster: number;
  rulesSum: number;
  rulesCount: number;
  weighted: number;
  weight: number;
}

interface ScopeEntry {
  totals: TotalsCell;
  facets: Partial<Record<Facet, Map<string, ScoreEntry>>>;
}

const RULE_MEASURES = RULE_KEYS.map((rule) => [rule, `${rule}Count`, `${rule}Sum`] as const);
const NONE: readonly Judgement[] = [];

/** The change that some writes make to the rollups: what was there counts −1, and what is there now +1. */
export class RollupDelta {
  private readonly scopes = new Map<string, ScopeEntry>();
  private open: ScoreEntry[] = [];
  private cluster = 0;

  addConversation(conversation: Labels & { unanswered: number }, sign: 1 | -1): void {
    for (const { totals } of this.scopesOf(conversation)) {
      totals.conversations += sign;
      totals.unanswered += sign * conversation.unanswered;
    }
  }

  /** `answers` must be whole clusters, in the order of conversation and number. */
  addAnswers(answers: readonly AnswerFacts[], judgements: Judgements, sign: 1 | -1): void {
    let previous: AnswerFacts | undefined;
    let scopes: ScopeEntry[] = [];
    for (const answer of answers) {
      const sameConversation = previous?.conversationKey === answer.conversationKey;
      if (!previous || !sameConversation || clusterStart(previous.number) !== clusterStart(answer.number)) {
        this.closeCluster(sign);
      }
      if (!previous || !sameLabels(previous, answer)) scopes = this.scopesOf(answer);
      const tools = answer.tools === "[]" ? [] : (JSON.parse(answer.tools) as ToolUse[]);
      for (const scope of scopes) {
        addTotals(scope.totals, answer, sign);
        this.addScores(scope, answer, tools, judgements.get(answer.key) ?? NONE, sign);
      }
      previous = answer;
    }
    this.closeCluster(sign);
  }

  /** The cells that change. They are the delta's own, so take them last. */
  cells(): { totals: TotalsCell[]; scores: ScoresCell[] } {
    const totals: TotalsCell[] = [];
    const scores: ScoresCell[] = [];
    for (const entry of this.scopes.values()) {
      if (TOTAL_MEASURES.some((measure) => entry.totals[measure] !== 0)) totals.push(entry.totals);
      for (const values of Object.values(entry.facets)) {
        for (const { sums } of values.values()) {
          if (SCORE_MEASURES.some((measure) => sums[measure] !== 0)) scores.push(sums);
        }
      }
    }
    return { totals, scores };
  }

  private scopesOf({ day, agent: ownAgent, environment, source, tags: ownTags }: Labels): ScopeEntry[] {
    const entries: ScopeEntry[] = [];
    for (const tags of ownTags === EVERY ? [EVERY] : [EVERY, ownTags]) {
      for (const agent of [EVERY, ownAgent]) {
        const key = `${day}\n${agent}\n${environment}\n${source}\n${tags}`;
        let entry = this.scopes.get(key);
        if (!entry) {
          entry = {
            totals: emptyTotalsCell({ tagged: tags === EVERY ? 0 : 1, agent, day, environment, source, tags }),
            facets: {},
          };
          this.scopes.set(key, entry);
        }
        entries.push(entry);
      }
    }
    return entries;
  }

  private addScores(
    scope: ScopeEntry,
    answer: AnswerFacts,
    tools: ToolUse[],
    judged: readonly Judgement[],
    sign: number,
  ): void {
    let [allCalls, allFailed] = [0, 0];
    const add = (facet: Facet, value: string | null, calls = allCalls, failed = allFailed): void => {
      if (value !== null) addToEntry(this.entry(scope, facet, value), answer.rulesScore, judged, calls, failed, sign);
    };
    for (const [name, calls, failed] of tools) {
      add("tool", name, calls, failed);
      allCalls += calls;
      allFailed += failed;
    }
    add("all", EVERY);
    if (scope.totals.agent === EVERY) add("agent", answer.agent);
    add("channel", answer.channel);
    add("model", answer.model);
    add("prompt", promptLabel(answer));
    add("skill", answer.skill);
    addToEntry(this.entry(scope, "scorer", `rules@${answer.rulesVersion}`), answer.rulesScore, NONE, 0, 0, sign);
    for (const judgement of judged) {
      addToEntry(
        this.entry(scope, "scorer", `${judgement.evaluatorId}@${judgement.version}`),
        null,
        [judgement],
        0,
        0,
        sign,
      );
    }
  }

  private entry(scope: ScopeEntry, facet: Facet, value: string): ScoreEntry {
    scope.facets[facet] ??= new Map();
    let entry = scope.facets[facet].get(value);
    if (!entry) {
      entry = {
        sums: emptyScoresCell(scope.totals, facet, value),
        cluster: -1,
        rulesSum: 0,
        rulesCount: 0,
        weighted: 0,
        weight: 0,
      };
      scope.facets[facet].set(value, entry);
    }
    if (entry.cluster !== this.cluster) {
      entry.cluster = this.cluster;
      this.open.push(entry);
    }
    return entry;
  }

  private closeCluster(sign: number): void {
    for (const entry of this.open) {
      const { sums, rulesSum, rulesCount, weighted, weight } = entry;
      sums.rulesCount += sign * rulesCount;
      sums.rulesSum += sign * rulesSum;
      sums.rulesClusters += rulesCount > 0 ? sign : 0;
      sums.rulesSS += sign * rulesSum * rulesSum;
      sums.rulesSW += sign * rulesSum * rulesCount;
      sums.rulesWW += sign * rulesCount * rulesCount;
      sums.judgedWeight += sign * weight;
      sums.judgedWeighted += sign * weighted;
      sums.judgedClusters += weight > 0 ? sign : 0;
      sums.judgedSS += sign * weighted * weighted;
      sums.judgedSW += sign * weighted * weight;
      sums.judgedWW += sign * weight * weight;
      entry.rulesSum = entry.rulesCount = entry.weighted = entry.weight = 0;
    }
    this.open = [];
    this.cluster += 1;
  }
}

function sameLabels(a: Labels, b: Labels): boolean {
  return (
    a.day === b.day &&
    a.agent === b.agent &&
    a.environment === b.environment &&
    a.source === b.source &&
    a.tags === b.tags
  );
}

function addToEntry(
  entry: ScoreEntry,
  rulesScore: number | null,
  judged: readonly Judgement[],
  calls: number,
  failed: number,
  sign: number,
): void {
  const { sums } = entry;
  sums.answers += sign;
  sums.toolCalls += sign * calls;
  sums.toolErrors += sign * failed;
  if (rulesScore !== null) {
    entry.rulesCount += 1;
    entry.rulesSum += rulesScore;
  }
  for (const { score, firstScore, chance } of judged) {
    sums.judgedCount += sign;
    sums.judgedSum += sign * score;
    entry.weight += 1 / chance;
    entry.weighted += firstScore / chance;
  }
}

function addTotals(totals: Totals, answer: AnswerFacts, sign: number): void {
  if (answer.rating) totals[answer.rating === "helpful" ? "helpful" : "notHelpful"] += sign;
  if (answer.handoff) totals.handoffs += sign;
  if (answer.inputTokens !== null) {
    totals.usageCount += sign;
    totals.inputTokens += sign * answer.inputTokens;
    totals.outputTokens += sign * (answer.outputTokens ?? 0);
    totals.cachedInputTokens += sign * (answer.cachedInputTokens ?? 0);
  }
  if (answer.latencyMs !== null) {
    totals.latencyCount += sign;
    totals.latencySum += sign * answer.latencyMs;
  }
  for (const [rule, count, sum] of RULE_MEASURES) {
    const score = answer[rule];
    if (score === null) continue;
    totals[count] += sign;
    totals[sum] += sign * score;
  }
  if (answer.signals === 0) return;
  for (const kind of SIGNAL_KINDS) if (answer.signals & signalBit(kind)) totals[kind] += sign;
}
