/** A route states what it takes as schemas, which both check requests and describe the API. */
import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import * as z from "zod";
import type { Person, Role } from "../people/roles.ts";
import type { Backend } from "./backend.ts";
import type { Logins } from "./login.ts";

export { sees } from "../people/roles.ts";

const MAX_BODY_BYTES = 4 * 1024 * 1024;

export interface Call {
  backend: Backend;
  logins: Logins;
  person: Person;
  context: Context;
}

export interface Route<Input extends z.ZodObject = z.ZodObject> {
  method: "GET" | "POST" | "PUT" | "DELETE";
  /** With `:name` for a parameter. */
  path: string;
  summary: string;
  /** The least that may call it. The answer itself must keep to the agents that the person sees. */
  role: Role;
  /** It concerns every agent, so it is closed to a person who is limited to some. */
  allAgents?: true;
  /** The path's parameters, and the query's for a GET or else the body's. */
  input: Input;
  /** The schema of a JSON answer, or the type of any other. */
  output: z.ZodType | string;
  answer(input: z.output<Input>, call: Call): Promise<object>;
}

export const route = <Input extends z.ZodObject>(definition: Route<Input>): Route => definition as unknown as Route;

export const NOTHING = z.strictObject({});

/** An id, or the end of one. */
export const idOf = (what: string): z.ZodString =>
  z.string().regex(/^[\da-f-]{6,36}$/i, `${what}'s id, or its last six or more characters`);

export class ApiError extends Error {
  constructor(
    readonly status: ContentfulStatusCode,
    readonly code: string,
    message: string,
    readonly parameter?: string,
  ) {
    super(message);
  }
}

export function notFound(what: string): never {
  throw new ApiError(404, "not_found", `There is no such ${what}.`);
}

export async function readInput({ method, input }: Route, { req }: Context): Promise<Record<string, unknown>> {
  const given = method === "GET"
    ? Object.fromEntries(Object.entries(req.query()).filter(([, value]) => value !== ""))
    : await readBody(req.raw);
  const { data, error } = input.safeParse({ ...given, ...req.param() });
  if (data) return data;
  const [issue] = error.issues;
  const name = issue.code === "unrecognized_keys" ? issue.keys[0] : String(issue.path[0]);
  const complaint = issue.code === "unrecognized_keys"
    ? "is not a parameter here"
    : /^[a-z]/.test(issue.message)
    ? `must be ${issue.message}`
    : `is wrong: ${issue.message}`;
  throw new ApiError(400, "bad_parameter", `${name} ${complaint}.`, name);
}

/** Hono's own limit makes a new `Request` where there is no length, which fails on those of our listener. */
export async function readBody(request: Request): Promise<Record<string, unknown>> {
  const chunks = [];
  let size = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    if ((size += chunk.length) > MAX_BODY_BYTES) throw new ApiError(413, "too_large", "The body is larger than 4 MiB.");
    chunks.push(chunk);
  }
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(await new Blob(chunks).text() || "{}"));
  } catch {
    throw new ApiError(400, "bad_parameter", "The body must be a JSON object.", "body");
  }
}
