import type { Migration } from "./migration.ts";

/** A stored name was last used on the last day that counts it, or where the rollups do not say, on the project's last. */
export const nameUseMigration: Migration = {
  name: "0020-name-use",
  statements: ({ name }) => [
    `alter table names add column "usedDay" ${name} not null default ''`,
    `update names set "usedDay" = used.day
      from (select "projectKey", facet, value, max(day) as day from daily_scores
        where tagged = 0 and agent = '' and answers > 0 group by "projectKey", facet, value) as used
      where used."projectKey" = names."projectKey" and used.facet = names.kind and used.value = names.name`,
    `update names set "usedDay" = used.day
      from (select "projectKey", max(day) as day from daily_totals
        where tagged = 0 and agent = '' group by "projectKey") as used
      where used."projectKey" = names."projectKey" and (names.kind = 'environment' or names.kind like 'metadata.%')`,
  ],
};
