import { z } from "zod";
import { page, pageQuery, time } from "./common.ts";
import { endpoint } from "./endpoint.ts";

const auditEntry = z.object({
  id: z.string(),
  at: time,
  actor: z.object({ kind: z.enum(["user", "key"]), id: z.string(), name: z.string() }),
  action: z.string().describe("A thing and what happened to it, such as key.revoked."),
  details: z.record(z.string(), z.unknown()),
});
export type AuditEntry = z.output<typeof auditEntry>;

export const listAuditLog = endpoint({
  method: "GET",
  path: "/audit-log",
  summary: "List who changed settings, keys, roles and overrides, newest first",
  access: "manage",
  query: pageQuery,
  response: page(auditEntry),
});
