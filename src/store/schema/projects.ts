import type { Flag, Migration } from "./migration.ts";

export interface ProjectRow {
  key: number;
  id: string;
  name: string;
  /** Holds generated traffic. */
  demo: Flag;
  /** JSON: the settings that were changed from their defaults. */
  settings: string;
  /** The version of the price list that its answers are, or are being, priced by. */
  priceList: string;
  createdAt: number;
}

export interface ProjectTables {
  projects: ProjectRow;
  agents: { projectKey: number; name: string; settings: string };
  /** Facts about the whole installation. */
  installation: { name: string; value: string };
  migrations: { name: string };
}

export const projectsMigration: Migration = {
  name: "0001-projects",
  statements: ({ dialect, key, name }) => [
    ...(dialect === "sqlite"
      ? ["create table last_key (value bigint not null)", "insert into last_key values (0)"]
      : ["create sequence keys"]),
    `create table projects (
      key ${key}, id ${name} not null unique, name text not null, demo integer not null, settings text not null,
      "createdAt" bigint not null)`,
    `create table agents (
      "projectKey" bigint not null, name ${name} not null, settings text not null, primary key ("projectKey", name))`,
    `create table installation (name ${name} primary key, value text not null)`,
  ],
};
