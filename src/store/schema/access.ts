import type { Role } from "../../core/access/permissions.ts";
import type { Flag, Migration } from "./migration.ts";

export interface UserRow {
  id: string;
  /** In lower case. */
  email: string;
  /** The server's operator or the identity provider has vouched for the address. An invitation does not. */
  emailTrusted: Flag;
  name: string;
  language: string | null;
  /** Null for someone who signs in by OIDC alone. */
  passwordHash: string | null;
  oidcIssuer: string | null;
  oidcSubject: string | null;
  createdAt: number;
}

/** What a browser or a link holds in proof, stored as its hash. */
export interface TokenRow {
  hash: string;
  kind: "session" | "setup" | "reset";
  /** Null in a set-up link. */
  userId: string | null;
  expiresAt: number;
}

export interface MemberRow {
  projectKey: number;
  userId: string;
  role: Role;
  joinedAt: number;
}

export interface InvitationRow {
  id: string;
  projectKey: number;
  hash: string;
  email: string;
  role: Role;
  /** The id of a user or a key. */
  invitedBy: string;
  createdAt: number;
  expiresAt: number;
}

export interface KeyRow {
  id: string;
  projectKey: number;
  hash: string;
  prefix: string;
  name: string;
  /** JSON. */
  scopes: string;
  createdAt: number;
  lastUsedAt: number | null;
}

export interface AuditRow {
  key: number;
  projectKey: number;
  at: number;
  actorKind: "user" | "key";
  actorId: string;
  actorName: string;
  action: string;
  /** JSON. */
  details: string;
}

export interface AttemptsRow {
  /** A hash of an e-mail address or of a network address. */
  subject: string;
  attempts: number;
  expiresAt: number;
}

export interface AccessTables {
  users: UserRow;
  user_tokens: TokenRow;
  members: MemberRow;
  invitations: InvitationRow;
  api_keys: KeyRow;
  audit_log: AuditRow;
  sign_in_attempts: AttemptsRow;
}

export const accessMigration: Migration = {
  name: "0006-access",
  statements: ({ key, name }) => [
    `create table users (
      id ${name} primary key, email ${name} not null unique, "emailTrusted" integer not null, name text not null,
      language text, "passwordHash" text, "oidcIssuer" ${name}, "oidcSubject" ${name}, "createdAt" bigint not null)`,
    `create unique index users_by_subject on users ("oidcIssuer", "oidcSubject")`,
    `create table user_tokens (
      hash ${name} primary key, kind text not null, "userId" ${name}, "expiresAt" bigint not null)`,
    `create index user_tokens_by_user on user_tokens ("userId")`,
    `create table members (
      "projectKey" bigint not null, "userId" ${name} not null, role text not null, "joinedAt" bigint not null,
      primary key ("projectKey", "userId"))`,
    `create index members_by_user on members ("userId")`,
    `create table invitations (
      id ${name} primary key, "projectKey" bigint not null, hash ${name} not null unique, email ${name} not null,
      role text not null, "invitedBy" text not null, "createdAt" bigint not null, "expiresAt" bigint not null)`,
    `create unique index invitations_by_email on invitations ("projectKey", email)`,
    `create table api_keys (
      id ${name} primary key, "projectKey" bigint not null, hash ${name} not null unique, prefix text not null,
      name text not null, scopes text not null, "createdAt" bigint not null, "lastUsedAt" bigint)`,
    `create index api_keys_by_project on api_keys ("projectKey", "createdAt", id)`,
    `create table audit_log (
      key ${key}, "projectKey" bigint not null, at bigint not null, "actorKind" text not null, "actorId" text not null,
      "actorName" text not null, action text not null, details text not null)`,
    `create index audit_log_by_project on audit_log ("projectKey", key)`,
    `create table sign_in_attempts (subject ${name} primary key, attempts integer not null, "expiresAt" bigint not null)`,
  ],
};
