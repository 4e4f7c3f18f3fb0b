import { z } from "zod";
import { PERMISSIONS, ROLES } from "../core/access/permissions.ts";
import { endpoint } from "./endpoint.ts";

export const userView = z.object({
  id: z.string(),
  email: z.string(),
  name: z.string(),
  language: z.string().nullable().describe("A BCP 47 tag. Null follows the browser."),
});
export type UserView = z.output<typeof userView>;

export const sessionProject = z.object({
  id: z.string(),
  name: z.string(),
  demo: z.boolean(),
  role: z.enum(ROLES),
  permissions: z.array(z.enum(PERMISSIONS)),
});
export type SessionProject = z.output<typeof sessionProject>;

export const sessionView = z.object({
  user: userView.nullable(),
  projects: z.array(sessionProject),
  setupNeeded: z.boolean().describe("Nobody has an account yet."),
  oidc: z.boolean().describe("Single sign-on is set up."),
});
export type SessionView = z.output<typeof sessionView>;

export const getSession = endpoint({
  method: "GET",
  path: "/session",
  summary: "Who is signed in, and their projects",
  access: "public",
  response: sessionView,
});
