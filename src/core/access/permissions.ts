/**
 * - `ingest`: send conversations and traces, rate answers, fetch default prompts.
 * - `dashboards`: figures, with no conversation text or judges' reasons.
 * - `read`: text, reasons, SQL and exports.
 * - `review`: decide and grade reviews.
 * - `manage`: settings, keys, members and all that spends tokens.
 * - `own`: delete the project, and make or unmake owners.
 */
export const PERMISSIONS = ["ingest", "dashboards", "read", "review", "manage", "own"] as const;
export type Permission = (typeof PERMISSIONS)[number];

export const ROLES = ["owner", "admin", "reviewer", "viewer"] as const;
export type Role = (typeof ROLES)[number];

export const SCOPES = ["ingest", "read", "manage"] as const;
export type Scope = (typeof SCOPES)[number];

const MANAGER: readonly Permission[] = ["ingest", "dashboards", "read", "review", "manage"];

export const ROLE_PERMISSIONS: Record<Role, readonly Permission[]> = {
  owner: PERMISSIONS,
  admin: MANAGER,
  reviewer: ["dashboards", "read", "review"],
  viewer: ["dashboards"],
};

export const SCOPE_PERMISSIONS: Record<Scope, readonly Permission[]> = {
  ingest: ["ingest"],
  read: ["dashboards", "read"],
  manage: MANAGER,
};
