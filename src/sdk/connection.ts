import { messageOf } from "../core/errors.ts";
import { isRecord, tryParseJson } from "../core/json.ts";
import { MarksheetError } from "./error.ts";

export interface Call {
  method: "GET" | "POST" | "PUT" | "DELETE";
  /** After `/api/v1`. */
  path: string;
  query?: object;
  body?: string;
  headers?: Record<string, string>;
}

export type Reply<T> = { value: T; error?: undefined } | Failure;

export interface Failure {
  error: MarksheetError;
  /** The server is down or busy, so the same call may work later. */
  passing?: boolean;
  retryAfterMs?: number;
  /** The API's whole error object. */
  details?: Record<string, unknown>;
}

const PASSING_STATUSES = [408, 429, 502, 503, 504];

/** One try at one call of the API. A failure is a value. */
export class Connection {
  private readonly url: string;
  private readonly key: string;
  private readonly underWay = new Set<AbortController>();

  constructor(
    url: string,
    key: string,
    private readonly timeoutMs: number,
  ) {
    this.url = url.trim().replace(/(\/api\/v1)?\/*$/, "");
    this.key = key.trim();
  }

  async call<T>({ method, path, query = {}, body, headers }: Call): Promise<Reply<T>> {
    const fault = this.faultInSettings();
    if (fault) return { error: fault };
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(new Error(`no answer in ${this.timeoutMs} ms`)), this.timeoutMs);
    this.underWay.add(controller);
    try {
      const response = await fetch(`${this.url}/api/v1${path}${queryString(query)}`, {
        method,
        headers: { authorization: `Bearer ${this.key}`, "content-type": "application/json", ...headers },
        body,
        // Following one would turn a POST into a GET.
        redirect: "manual",
        signal: controller.signal,
      });
      const value = tryParseJson(await response.text());
      return response.ok && isRecord(value) ? { value: value as T } : this.failureOf(response, value);
    } catch (error) {
      const cause = (error instanceof Error && error.cause) || error;
      const why = (cause as { code?: unknown }).code ?? messageOf(cause);
      return { error: new MarksheetError("unreachable", `Could not reach ${this.url} (${why}).`), passing: true };
    } finally {
      clearTimeout(timer);
      this.underWay.delete(controller);
    }
  }

  abortAll(): void {
    for (const controller of this.underWay) controller.abort();
  }

  private faultInSettings(): MarksheetError | undefined {
    if (!/^https?:\/\/[^@?#]+$/i.test(this.url) || !URL.canParse(this.url)) {
      return new MarksheetError("invalid", "url or MARKSHEET_URL must be an address such as http://127.0.0.1:7318.");
    }
    if (!/^[\x20-\x7e]+$/.test(this.key)) {
      return new MarksheetError("unauthorized", "Set key or MARKSHEET_KEY to an API key of the project.");
    }
    return undefined;
  }

  private failureOf({ status, headers }: Response, reply: unknown): Failure {
    const details = isRecord(reply) && isRecord(reply.error) ? reply.error : {};
    const { code = "unavailable", message = `${this.url} answered ${status}, and not as Marksheet does.` } = details;
    return {
      error: new MarksheetError(String(code), String(message), status),
      passing: PASSING_STATUSES.includes(status),
      retryAfterMs: Number(headers.get("retry-after")) * 1000 || undefined,
      details,
    };
  }
}

function queryString(query: object): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value instanceof Date) parameters.set(name, value.toISOString());
    else if (isRecord(value)) for (const key in value) parameters.set(`${name}[${key}]`, String(value[key]));
    else if (value !== undefined && value !== null) parameters.set(name, String(value));
  }
  return parameters.size === 0 ? "" : `?${parameters}`;
}
