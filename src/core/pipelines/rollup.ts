import type { Source } from "../conversation/types.ts";
import { EVERY } from "../insights/measures.ts";
import { readTags, tagFragment } from "../insights/tags.ts";
import { NO_SUMS, PIPELINE_MEASURES, type PipelineSums, sumsOf } from "./sums.ts";
import type { Labels, Result } from "./types.ts";

/**
 * A conversation is counted once in each of several slices, and a query reads one slice, the narrowest that can answer:
 * - PLAIN has every label but the tags;
 * - a tag's fragment has the conversations with that tag, with every label;
 * - an `agentSlice` has one row for each agent, day and source, so that listing all agents stays quick.
 * The first two count it for each of its agents and again for EVERY agent.
 */
export interface PipelineScope {
  slice: string;
  agent: string;
  day: string;
  environment: string;
  channel: string;
  source: Source;
  tags: string;
}
export const SCOPE_COLUMNS = ["slice", "agent", "day", "environment", "channel", "source", "tags"] as const;

export const PLAIN = "";
export function agentSlice(environment: string = EVERY, channel: string = EVERY): string {
  return JSON.stringify([environment, channel]);
}

export type PipelineCell = PipelineScope & PipelineSums;
export type RubricCell = PipelineScope & { dimension: string; count: number; sum: number };

/** One conversation's results, to be added to the rollups (1) or taken out of them (−1). */
export interface Entry {
  labels: Labels;
  results: readonly Result[];
  sign: 1 | -1;
}

function labelledScopes({ agents, day, environment, channel, source, tags }: Labels): PipelineScope[] {
  const slices = [PLAIN, ...[...readTags(tags)].map(([key, value]) => tagFragment(key, value))];
  return slices.flatMap((slice) =>
    [EVERY, ...agents].map((agent) => {
      return { slice, agent, day, environment, channel, source, tags: slice === PLAIN ? EVERY : tags };
    }),
  );
}

function agentScopes({ agents, day, source, ...labels }: Labels): PipelineScope[] {
  return [EVERY, labels.environment].flatMap((environment) =>
    [EVERY, labels.channel].flatMap((channel) => {
      const slice = agentSlice(environment, channel);
      return agents.map((agent) => ({ slice, agent, day, environment, channel, source, tags: EVERY }));
    }),
  );
}

export function scopeKey(scope: PipelineScope): string {
  return SCOPE_COLUMNS.map((column) => scope[column]).join("\0");
}

/** The one function from results to rollup rows: for a write's changes as for a recount. */
export function rollupCells(entries: Iterable<Entry>): { sums: PipelineCell[]; rubric: RubricCell[] } {
  const cells = new Map<string, PipelineCell>();
  const rubric = new Map<string, RubricCell>();
  for (const { labels, results, sign } of entries) {
    const sums = sumsOf(results);
    const used = PIPELINE_MEASURES.filter((measure) => sums[measure] !== 0);
    const labelled = labelledScopes(labels);
    for (const scope of [...labelled, ...agentScopes(labels)]) {
      const key = scopeKey(scope);
      const cell = cells.get(key) ?? { ...scope, ...NO_SUMS };
      for (const measure of used) cell[measure] += sign * sums[measure];
      cells.set(key, cell);
    }
    const scores = results.find((result) => result.pipeline === "quality")?.measures.scores ?? {};
    for (const scope of labelled) {
      const prefix = scopeKey(scope);
      for (const [dimension, score] of Object.entries(scores)) {
        const key = `${prefix}\0${dimension}`;
        const cell = rubric.get(key) ?? { ...scope, dimension, count: 0, sum: 0 };
        cell.count += sign;
        cell.sum += sign * score;
        rubric.set(key, cell);
      }
    }
  }
  return {
    sums: [...cells.values()].filter((cell) => PIPELINE_MEASURES.some((measure) => cell[measure] !== 0)),
    rubric: [...rubric.values()].filter((cell) => cell.count !== 0 || cell.sum !== 0),
  };
}
