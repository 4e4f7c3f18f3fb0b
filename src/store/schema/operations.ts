import type { Migration } from "./migration.ts";

export interface OperationTables {
  /** A project has a row once its scores have begun to expire. */
  seals: {
    projectKey: number;
    /** The rollups of earlier days are final, since their score rows are gone or going. It only moves forward. */
    firstUnsealedDay: string;
  };
}

export const operationsMigration: Migration = {
  name: "0015-operations",
  statements: () => [`create table seals ("projectKey" bigint primary key, "firstUnsealedDay" text not null)`],
};
