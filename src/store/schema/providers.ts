import type { Effort, ProviderKind, Purpose } from "../../core/judging/providers.ts";
import type { Flag, Migration } from "./migration.ts";

export interface ProviderRow {
  /** Gives the order in which they were added. */
  key: number;
  id: string;
  projectKey: number;
  name: string;
  kind: ProviderKind;
  baseUrl: string;
  sealedKey: string | null;
  /** JSON: the sealed value of each extra header, by its name. */
  sealedHeaders: string;
  defaultModel: string;
  reasoningEffort: Effort | null;
  contextTokens: number | null;
  concurrency: number;
  timeoutSeconds: number;
  /** Rises when the kind, URL, key, headers, model or effort changes, so that a late reply to the old one changes nothing. */
  revision: number;
  /** JSON: `[model, downgrades]` pairs. */
  downgrades: string;
  /** Set while it is paused: the time of the next probe. */
  probeAt: number | null;
  /** No call starts before this time, in any process. */
  retryAt: number;
  /** A call has worked since the revision last rose. */
  worked: Flag;
  /** Why it is paused, left alone or failing. A call that works clears it. */
  fault: string | null;
  createdAt: number;
}

/** One process's share of a provider's `concurrency`. */
export interface SlotRow {
  providerId: string;
  holder: string;
  projectKey: number;
  slots: number;
  wanted: number;
  expiresAt: number;
}

export interface UsageRow {
  projectKey: number;
  day: string;
  purpose: Purpose;
  inputTokens: number;
  outputTokens: number;
  calls: number;
  largestCall: number;
  /** The part of the tokens and calls that sampling spent. */
  sampledTokens: number;
  sampledCalls: number;
  /** Sampled calls that the budget had no room for. */
  skipped: number;
  /** When the last of them was skipped; 0 if none was. */
  skippedAt: number;
}

/** Tokens set aside for a call under way. Its process renews it, so that of a killed one expires. */
export interface ReservationRow {
  id: string;
  projectKey: number;
  tokens: number;
  expiresAt: number;
}

export interface ProviderTables {
  providers: ProviderRow;
  provider_slots: SlotRow;
  token_usage: UsageRow;
  token_reservations: ReservationRow;
}

export const providersMigration: Migration = {
  name: "0008-providers",
  statements: ({ key, name, clustered }) => [
    `create table providers (
      key ${key}, id ${name} not null unique, "projectKey" bigint not null, name ${name} not null, kind text not null,
      "baseUrl" text not null, "sealedKey" text, "defaultModel" text not null, concurrency integer not null,
      "timeoutSeconds" double precision not null, revision integer not null, downgrades text not null, "probeAt" bigint,
      "retryAt" bigint not null, fault text, "createdAt" bigint not null, unique ("projectKey", name))`,
    `create table provider_slots (
      "providerId" ${name} not null, holder ${name} not null, "projectKey" bigint not null, slots integer not null,
      wanted integer not null, "expiresAt" bigint not null, primary key ("providerId", holder)) ${clustered}`,
    `create table token_usage (
      "projectKey" bigint not null, day ${name} not null, purpose ${name} not null, "inputTokens" bigint not null,
      "outputTokens" bigint not null, calls bigint not null, "largestCall" bigint not null,
      "sampledTokens" bigint not null, "sampledCalls" bigint not null, skipped bigint not null, "skippedAt" bigint not null,
      primary key ("projectKey", day, purpose)) ${clustered}`,
    `create table token_reservations (
      id ${name} not null, "projectKey" bigint not null, tokens bigint not null, "expiresAt" bigint not null,
      primary key ("projectKey", id)) ${clustered}`,
  ],
};

export const providerSettingsMigration: Migration = {
  name: "0019-provider-settings",
  statements: () => [
    `alter table providers add column "sealedHeaders" text not null default '{}'`,
    `alter table providers add column "reasoningEffort" text`,
    `alter table providers add column "contextTokens" integer`,
    "alter table providers add column worked integer not null default 0",
    // Usage does not name its provider, so it vouches only for a project's sole one.
    `update providers set worked = 1
      where "projectKey" in (select "projectKey" from token_usage where calls > 0)
        and "projectKey" in (select "projectKey" from providers group by "projectKey" having count(*) = 1)`,
    `update providers set fault = null where "probeAt" is null`,
  ],
};
