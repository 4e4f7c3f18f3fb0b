import type { ContentfulStatusCode } from "hono/utils/http-status";
import { type ErrorCode, UserError } from "../core/errors.ts";
import type { App } from "../services/context.ts";
import type { Http } from "./route.ts";

export const HTTP_STATUS: Record<ErrorCode, ContentfulStatusCode> = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  unsupported_media_type: 415,
  unprocessable: 422,
  rate_limited: 429,
  unavailable: 503,
};

export function errorResponse(app: App, http: Http, error: unknown): Response {
  if (!(error instanceof UserError)) {
    app.log.error({ err: error, method: http.req.method, route: http.req.routePath }, "A request failed");
    return http.json(
      { error: { code: "internal", message: "Something went wrong. The server's log has the cause." } },
      500,
    );
  }
  if (error.cause) app.log.warn({ err: error.cause }, error.message);
  if (error.code === "rate_limited" || error.code === "unavailable") {
    http.header("Retry-After", String(error.details.retryAfterSeconds ?? 2));
  }
  return http.json({ error: { code: error.code, message: error.message, ...error.details } }, HTTP_STATUS[error.code]);
}
