import type { Migration } from "./migration.ts";

/** Figures that only ever rise. The rollups cannot give them, since those follow replaced and retracted answers. */
export interface Counters {
  answers: number;
  toolCalls: number;
  toolErrors: number;
  /** Writes that removed conversation text. */
  erasures: number;
}

export interface CounterTables {
  counters: Counters & { projectKey: number };
}

export const countersMigration: Migration = {
  name: "0017-counters",
  statements: ({ key }) => [
    `create table counters (
      "projectKey" ${key}, answers bigint not null, "toolCalls" bigint not null, "toolErrors" bigint not null,
      erasures bigint not null)`,
    // They go on from the figures that /metrics gave so far.
    `insert into counters
      select "projectKey", sum(answers), sum("toolCalls"), sum("toolErrors"), 0 from daily_scores
      where tagged = 0 and agent = '' and facet = 'all' group by "projectKey"`,
  ],
};
