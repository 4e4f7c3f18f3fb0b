// @module-tag full
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { PASSWORD, sessionFrom, setupLink, signedInUser, tokenOf } from "../support/access.ts";
import { apiClient, STORES, startServer } from "../support/server.ts";
import { startIdentityProvider } from "./identity-provider.ts";

const visit = (url, cookie = "") => fetch(url, { redirect: "manual", headers: { cookie } });
const verified = (sub, email) => ({ sub, email, email_verified: true });

describe.for(STORES)("on $store", ({ store, skip }) => {
  describe.skipIf(skip)("single sign-on", () => {
    let provider: Awaited<ReturnType<typeof startIdentityProvider>>;
    let server: Awaited<ReturnType<typeof startServer>>;
    const owner = { email: "owner@example.com", name: "Owner", password: PASSWORD };
    beforeAll(async () => {
      provider = await startIdentityProvider();
      server = await startServer({ store, env: provider.env });
      await server.post("/setup", { ...owner, token: tokenOf(setupLink(server)) });
    });
    afterAll(async () => {
      await server.stop();
      provider.stop();
    });

    /** Goes to the provider and back, and gives where the browser is then sent, with its session if it got one. */
    async function signIn(identity, { next = "/answers?low=true", alter = (url) => url, keepCookie = true } = {}) {
      provider.next = identity;
      const begun = await visit(`${server.url}/auth/oidc?${new URLSearchParams({ next })}`);
      const back = (await visit(begun.headers.get("location"))).headers.get("location");
      const { headers } = await visit(alter(back), keepCookie ? begun.headers.get("set-cookie").split(";")[0] : "");
      const opened = headers.getSetCookie().some((cookie) => cookie.startsWith("marksheet_session="));
      const session = opened ? await sessionFrom(server, { status: 200, headers }).get("/session") : undefined;
      return { to: headers.get("location"), session };
    }
    const byPassword = async (email) =>
      (await apiClient(server.url).request("POST", "/session", { email, password: PASSWORD })).status;

    test("the owner signs in, keeps their password, and is known by subject from then on", async () => {
      expect(await signIn({ claims: verified("1", "Owner@Example.com") })).toMatchObject({
        to: "/answers?low=true",
        session: { user: { email: owner.email }, oidc: true },
      });
      expect(await byPassword(owner.email)).toBe(200);
      expect(await signIn({ claims: verified("1", "new@example.com") }, { next: "//other.example" })).toMatchObject({
        to: "/",
        session: { user: { email: owner.email } },
      });
      expect(await signIn({ claims: verified("2", owner.email) })).toEqual({ to: "/sign-in?error=other_identity" });
    });

    test("only the invited get an account, also where the address comes from userinfo", async () => {
      const guest = { claims: { sub: "3" }, userinfo: { ...verified("3", "guest@example.com"), name: "Guest" } };
      expect(await signIn(guest)).toEqual({ to: "/sign-in?error=not_invited" });
      await server.post("/invitations", { email: "guest@example.com", role: "reviewer" });
      expect((await signIn(guest)).session).toMatchObject({
        user: { name: "Guest" },
        projects: [{ id: "default", role: "reviewer" }],
      });
      expect((await server.get("/invitations")).items).toEqual([]);
    });

    test("whoever took an invitation link loses the account when the address's owner signs in", async () => {
      const taker = await signedInUser(server, "viewer");
      expect((await signIn({ claims: verified("4", taker.user.email) })).session.user.id).toBe(taker.user.id);
      expect((await taker.get("/session")).user).toBeNull();
      expect(await byPassword(taker.user.email)).toBe(401);
    });

    const claims = verified("1", owner.email);
    test.for([
      ["an unverified address", "unverified", { claims: { ...claims, email_verified: false } }],
      ["no word on the address", "unverified", { claims: { sub: "1" }, userinfo: { email: owner.email } }],
      ["another nonce", "provider", { claims: { ...claims, nonce: "other" } }],
      ["another audience", "provider", { claims: { ...claims, aud: "other" } }],
      ["another signer", "provider", { claims, forged: true }],
      ["another state", "provider", { claims }, { alter: (url) => `${url}x` }],
      ["another browser", "expired", { claims }, { keepCookie: false }],
    ])("%s is refused", async ([, error, identity, options]) => {
      expect(await signIn(identity, options)).toEqual({ to: `/sign-in?error=${error}` });
    });
  });
});
