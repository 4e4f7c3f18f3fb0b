import { z } from "zod";
import { SCOPES } from "../core/access/permissions.ts";
import { name, page, pageQuery, time } from "./common.ts";
import { endpoint } from "./endpoint.ts";

const keyView = z.object({
  id: z.string(),
  name: z.string(),
  prefix: z.string().describe("How the key begins."),
  scopes: z.array(z.enum(SCOPES)),
  createdAt: time,
  lastUsedAt: time.nullable().describe("Up to a minute behind."),
});
export type KeyView = z.output<typeof keyView>;

const newKeyView = keyView.extend({ key: z.string().describe("Shown this once.") });
export type NewKeyView = z.output<typeof newKeyView>;

export const listKeys = endpoint({
  method: "GET",
  path: "/keys",
  summary: "List the project's API keys, newest first",
  access: "manage",
  query: pageQuery,
  response: page(keyView),
});

export const createKey = endpoint({
  method: "POST",
  path: "/keys",
  summary: "Create an API key",
  access: "manage",
  body: z.object({ name, scopes: z.array(z.enum(SCOPES)).min(1).max(10) }),
  response: newKeyView,
  status: 201,
});

export const revokeKey = endpoint({
  method: "DELETE",
  path: "/keys/{id}",
  summary: "Revoke an API key",
  access: "manage",
});
