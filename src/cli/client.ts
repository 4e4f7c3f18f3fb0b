import { setTimeout as sleep } from "node:timers/promises";
import { type ErrorCode, messageOf, UserError } from "../core/errors.ts";
import { isRecord, tryParseJson } from "../core/json.ts";
import type { ServerOptions } from "./options.ts";

export interface RequestOptions {
  query?: Record<string, string | number | boolean | undefined>;
  /** Sent as JSON. */
  json?: unknown;
  /** Sent as it is, with `contentType`. */
  body?: string | Uint8Array;
  contentType?: string;
}

const ATTEMPTS = 8;
const LONGEST_WAIT_MS = 30_000;
const CODE_BY_STATUS: Record<number, ErrorCode> = {
  400: "invalid",
  401: "unauthorized",
  403: "forbidden",
  404: "not_found",
  409: "conflict",
  413: "too_large",
  415: "unsupported_media_type",
  422: "unprocessable",
  429: "rate_limited",
};

/** Calls the server's API. Every failure is a UserError, with the API's further error members as its details. */
export class Client {
  readonly url: string;
  private readonly key: string;

  constructor({ url, key }: ServerOptions) {
    const address = URL.canParse(url) ? new URL(url) : undefined;
    if (!address || !/^https?:$/.test(address.protocol) || address.username || address.password) {
      throw new UserError("invalid", "--url or MARKSHEET_URL must be an address such as http://127.0.0.1:7318.");
    }
    this.url = address.origin + address.pathname.replace(/(\/api\/v1)?\/*$/, "");
    this.key = key?.trim() ?? "";
    if (!/^[\x20-\x7e]+$/.test(this.key)) {
      throw new UserError(
        "unauthorized",
        "Set MARKSHEET_KEY or --key to an API key. Settings in the browser makes one.",
      );
    }
  }

  /** The JSON reply to a request. `path` starts after `/api/v1`. */
  async call<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    const response = await this.send(method, path, options);
    const text = await response.text().catch((error: unknown) => this.unreachable(error));
    const value = response.status === 204 ? null : tryParseJson(text);
    if (value === undefined) throw new UserError("unavailable", `${this.url} did not answer in JSON. Is it Marksheet?`);
    return value as T;
  }

  /** A successful response, for a caller that streams it. Waits and tries again while the server is busy. */
  async send(
    method: string,
    path: string,
    { query = {}, json, body, contentType }: RequestOptions = {},
  ): Promise<Response> {
    const url = new URL(`${this.url}/api/v1${path}`);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    const request: RequestInit = {
      method,
      headers: { authorization: `Bearer ${this.key}`, "content-type": contentType ?? "application/json" },
      body: json === undefined ? body : JSON.stringify(json),
      // Following one would turn a POST into a GET.
      redirect: "manual",
    };
    for (let attempt = 1; ; attempt++) {
      const response = await fetch(url, request).catch((error: unknown) => this.unreachable(error));
      if (response.ok) return response;
      const failure = await this.failureOf(response);
      if ((response.status !== 429 && response.status !== 503) || attempt === ATTEMPTS) throw failure;
      const asked = Number(response.headers.get("retry-after") ?? Number.NaN) * 1000;
      await sleep(Math.min(LONGEST_WAIT_MS, asked >= 0 ? asked : 125 * 2 ** attempt));
    }
  }

  private async failureOf(response: Response): Promise<UserError> {
    const reply = tryParseJson(await response.text().catch(() => ""));
    const { code: _code, message, ...details } = isRecord(reply) && isRecord(reply.error) ? reply.error : {};
    const location = response.headers.get("location");
    const fallback = `${this.url} answered ${response.status}${location ? `, pointing to ${location}` : ""}.`;
    const hint = response.status === 401 ? " Check MARKSHEET_KEY or --key." : "";
    const code = CODE_BY_STATUS[response.status] ?? "unavailable";
    return new UserError(code, (typeof message === "string" ? message : fallback) + hint, details);
  }

  private unreachable(error: unknown): never {
    const cause = (error instanceof Error && error.cause) || error;
    const why = (cause as NodeJS.ErrnoException).code ?? messageOf(cause);
    throw new UserError(
      "unavailable",
      `Could not reach ${this.url} (${why}). Start \`marksheet serve\`, or set MARKSHEET_URL.`,
    );
  }
}
