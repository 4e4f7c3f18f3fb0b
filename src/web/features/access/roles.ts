import type { Role, Scope } from "../../../core/access/permissions.ts";

export const ROLE_LABELS: Record<Role, string> = {
  owner: "Owner",
  admin: "Admin",
  reviewer: "Reviewer",
  viewer: "Viewer",
};

export const ROLE_HINTS: Record<Role, string> = {
  owner: "Manages the project, appoints owners, and can delete it.",
  admin: "Manages settings, keys and members.",
  reviewer: "Reads answers and reviews them.",
  viewer: "Sees dashboards, without any conversation text.",
};

export const SCOPE_HINTS: Record<Scope, string> = {
  ingest: "Sends conversations and traces, rates answers, fetches default prompts.",
  read: "Reads dashboards and conversations, and exports them.",
  manage: "Does all that an admin can, the two above included.",
};
