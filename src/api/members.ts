import { z } from "zod";
import { ROLES } from "../core/access/permissions.ts";
import { name, page, pageQuery, time } from "./common.ts";
import { endpoint } from "./endpoint.ts";
import { email, linkToken, newPassword, sessionView } from "./session.ts";

const role = z.enum(ROLES);

const memberView = z.object({ id: z.string(), email: z.string(), name: z.string(), role, joinedAt: time });
export type MemberView = z.output<typeof memberView>;

const invitationView = z.object({ id: z.string(), email: z.string(), role, createdAt: time, expiresAt: time });
export type InvitationView = z.output<typeof invitationView>;

export const listMembers = endpoint({
  method: "GET",
  path: "/members",
  summary: "List the project's members",
  access: "manage",
  query: pageQuery,
  response: page(memberView),
});

export const changeRole = endpoint({
  method: "PATCH",
  path: "/members/{id}",
  summary: "Change a member's role",
  access: "manage",
  body: z.object({ role }),
  response: memberView,
});

export const removeMember = endpoint({
  method: "DELETE",
  path: "/members/{id}",
  summary: "Remove a member",
  access: "manage",
});

export const listInvitations = endpoint({
  method: "GET",
  path: "/invitations",
  summary: "List the invitations that are open",
  access: "manage",
  query: pageQuery,
  response: page(invitationView),
});

export const invite = endpoint({
  method: "POST",
  path: "/invitations",
  summary: "Make an invitation link, in place of any earlier one for that address",
  access: "manage",
  body: z.object({ email, role }),
  response: invitationView.extend({ link: z.string().describe("Shown this once.") }),
  status: 201,
});

export const withdrawInvitation = endpoint({
  method: "DELETE",
  path: "/invitations/{id}",
  summary: "Withdraw an invitation",
  access: "manage",
});

export const previewInvitation = endpoint({
  method: "POST",
  path: "/invitations/preview",
  summary: "See what an invitation link offers",
  access: "public",
  body: z.object({ token: linkToken }),
  response: z.object({
    email: z.string(),
    role,
    projectId: z.string(),
    projectName: z.string(),
    hasAccount: z.boolean(),
  }),
});

export const acceptInvitation = endpoint({
  method: "POST",
  path: "/invitations/accept",
  summary: "Accept an invitation: signed in as the invited person, or with a name and password for a new account",
  access: "public",
  body: z.object({ token: linkToken, name: name.optional(), password: newPassword.optional() }),
  response: sessionView,
});
