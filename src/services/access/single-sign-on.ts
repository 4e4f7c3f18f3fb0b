import type { OidcFailure } from "../../api/session.ts";
import { openInvitations } from "../../store/access/invitations.ts";
import { deleteTokens } from "../../store/access/tokens.ts";
import { updateUser, userByEmail, userBySubject } from "../../store/access/users.ts";
import type { UserRow } from "../../store/schema/access.ts";
import { NO_PROJECT, type Tx } from "../../store/store.ts";
import type { App } from "../context.ts";
import { createUser, openSession, type Session } from "./accounts.ts";
import { join } from "./invitations.ts";

/** Someone whom the identity provider has signed in, and whose address it has verified. */
export interface Identity {
  issuer: string;
  subject: string;
  email: string;
  name: string;
}

/** Lets in those who have an account or an invitation, and accepts their invitations. */
export function signInIdentity(app: App, identity: Identity): Promise<Session | OidcFailure> {
  return app.store.write(NO_PROJECT, async (tx) => {
    const invitations = await openInvitations(tx, { email: identity.email }, app.now());
    const user =
      (await userBySubject(tx, identity.issuer, identity.subject)) ??
      (await linkAccount(app, tx, identity, invitations.length > 0));
    if (typeof user === "string") return user;
    for (const invitation of invitations) await join(app, tx, invitation, user);
    return openSession(app, tx, user);
  });
}

async function linkAccount(app: App, tx: Tx, identity: Identity, invited: boolean): Promise<UserRow | OidcFailure> {
  const { issuer, subject, email, name } = identity;
  let user = await userByEmail(tx, email);
  if (!user && !invited) return "not_invited";
  // The provider has given the address to someone new.
  if (user?.oidcIssuer === issuer) return "other_identity";
  user ??= await createUser(tx, { email, emailTrusted: 1, name, passwordHash: null, createdAt: app.now() });
  // Whoever made the invitation could have chosen this account's password, and must not share it with its owner.
  if (!user.emailTrusted) await deleteTokens(tx, { userId: user.id });
  const passwordHash = user.emailTrusted ? user.passwordHash : null;
  return updateUser(tx, user.id, { oidcIssuer: issuer, oidcSubject: subject, emailTrusted: 1, passwordHash });
}
