import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { OIDC_PATH, type OidcFailure } from "../../api/session.ts";
import { localPath } from "../../core/access/local-path.ts";
import { messageOf } from "../../core/errors.ts";
import { signInIdentity } from "../../services/access/single-sign-on.ts";
import type { App } from "../../services/context.ts";
import type { Router } from "../feature.ts";
import type { Http } from "../route.ts";
import type { Checks } from "./oidc-provider.ts";
import { requestedHost } from "./request.ts";
import { cookieOptions, setSessionCookie } from "./session-cookie.ts";

const COOKIE = "marksheet_oidc";
const CALLBACK_PATH = `${OIDC_PATH}/callback`;
const SIGN_IN_SECONDS = 600;

/** Kept encrypted in the browser, so that any process can finish what another began. */
interface Pending {
  checks: Checks;
  next: string;
  expiresAt: number;
}

export function mountOidc(router: Router, app: App): void {
  const provider = app.config.oidc;
  if (!provider) return;
  const refuse = (http: Http, failure: OidcFailure): Response => http.redirect(`/sign-in?error=${failure}`);
  const guarded = (handle: (http: Http) => Promise<Response>) => (http: Http) => {
    http.header("Cache-Control", "no-store");
    return handle(http).catch((error: unknown) => {
      // Not the error itself, which can hold the provider's tokens.
      const { cause, error: code } = error as { cause?: unknown; error?: unknown };
      app.log.warn(
        { reason: messageOf(error), code, cause: cause instanceof Error ? cause.message : undefined },
        "Single sign-on failed",
      );
      return refuse(http, "provider");
    });
  };

  router.get(
    OIDC_PATH,
    guarded(async (http) => {
      const next = localPath(http.req.query("next"));
      // The cookie must be set on the host that the provider returns to.
      if (requestedHost(app, http) !== new URL(app.config.publicUrl ?? "").host && !http.req.query("moved")) {
        return http.redirect(`${app.config.publicUrl}${OIDC_PATH}?${new URLSearchParams({ next, moved: "1" })}`);
      }
      const { beginSignIn } = await import("./oidc-provider.ts");
      const { url, checks } = await beginSignIn(provider, app.config.publicUrl + CALLBACK_PATH);
      const pending: Pending = { checks, next, expiresAt: app.now() + SIGN_IN_SECONDS * 1000 };
      const options = { ...cookieOptions(app, http), maxAge: SIGN_IN_SECONDS };
      setCookie(http, COOKIE, app.secrets.seal(JSON.stringify(pending)), options);
      return http.redirect(url);
    }),
  );

  router.get(
    CALLBACK_PATH,
    guarded(async (http) => {
      const pending = takePending(app, http);
      if (!pending) return refuse(http, "expired");
      const { finishSignIn } = await import("./oidc-provider.ts");
      const callback = new URL(app.config.publicUrl + CALLBACK_PATH + new URL(http.req.url).search);
      const identity = await finishSignIn(provider, callback, pending.checks);
      const outcome = identity ? await signInIdentity(app, identity) : "unverified";
      if (typeof outcome === "string") return refuse(http, outcome);
      setSessionCookie(app, http, outcome.token);
      return http.redirect(pending.next);
    }),
  );
}

function takePending(app: App, http: Http): Pending | undefined {
  const sealed = getCookie(http, COOKIE);
  if (!sealed) return undefined;
  deleteCookie(http, COOKIE, cookieOptions(app, http));
  const pending = JSON.parse(app.secrets.open(sealed)) as Pending;
  return pending.expiresAt > app.now() ? pending : undefined;
}
