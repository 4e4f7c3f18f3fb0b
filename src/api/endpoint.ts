import type { z } from "zod";
import type { Permission } from "../core/access/permissions.ts";

/** Who may call: anyone, any signed-in user, or a caller with one of these permissions in the project. */
export type Access = "public" | "user" | Permission | readonly Permission[];

/** One route's contract. The server validates by it, OpenAPI is made from it, and the pages are typed by it. */
export interface Endpoint {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Below /api/v1, with `{name}` for each parameter. */
  path: string;
  summary: string;
  access: Access;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** Content types of a body that the handler reads itself. `body` then only documents it. */
  rawBody?: readonly string[];
  /** Without one, the answer is 204. */
  response?: z.ZodType;
  /** Content types of a response that the handler builds itself. */
  rawResponse?: readonly string[];
  status?: 201 | 202;
}

export const API_ROOT = "/api/v1";
export const PROJECT_HEADER = "X-Marksheet-Project";

export function endpoint<const E extends Endpoint>(contract: E): E {
  return contract;
}

type ParamNames<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamNames<Rest> : never;
export type ParamsOf<E extends Endpoint> = Record<ParamNames<E["path"]>, string>;

/** As a handler gets them, after validation and defaults. */
export type QueryOf<E extends Endpoint> = E extends { query: infer S extends z.ZodType } ? z.output<S> : undefined;
export type BodyOf<E extends Endpoint> = E extends { body: infer S extends z.ZodType } ? z.output<S> : undefined;

/** As a client gives them. */
export type QueryInput<E extends Endpoint> = Partial<QueryOf<E>>;
export type BodyInput<E extends Endpoint> = E extends { body: infer S extends z.ZodType } ? z.input<S> : undefined;

export type ResponseOf<E extends Endpoint> = E extends { response: infer S extends z.ZodType }
  ? z.output<S>
  : undefined;
