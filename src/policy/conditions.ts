/** A rule's `when`. For an allow every reading and every call must pass; for a deny one is enough, and so is doubt. */
import { isRedacted } from "../credentials/redact.ts";
import { headerValue } from "../http/message.ts";
import { isJsonObject } from "../json.ts";
import type { BodyView } from "../request/body.ts";
import { looseKey, pathsOf } from "../request/form.ts";
import { isPush, pushOf } from "../request/git/push.ts";
import { graphqlCalls } from "../request/graphql.ts";
import { hostedInBody } from "../request/hosted.ts";
import { HeavyBody, isHeavyToStudy } from "../request/light_body.ts";
import { NotRecorded } from "../request/notes.ts";
import {
  type BodyParameters,
  bodyParameters,
  jsonAt,
  mayHoldParameters,
  mayName,
  NO_PARAMETERS,
  queryFields,
} from "../request/parameters.ts";
import { isRewritten } from "../request/text.ts";
import type { RequestView } from "../request/view.ts";
import { type GitCondition, gitHolds } from "./git_condition.ts";
import { type GraphqlCondition, graphqlHolds } from "./graphql_condition.ts";
import { type McpCondition, mcpHolds } from "./mcp_condition.ts";
import { isListed, resemblesListed, type Values } from "./values.ts";

/** For each name or dotted path, the values or globs of which one must match. */
export type Wanted = Record<string, Values>;

export interface When {
  query?: Wanted;
  query_only?: string[];
  headers?: Wanted;
  form?: Wanted;
  json?: Wanted;
  graphql?: GraphqlCondition;
  git?: GitCondition;
  mcp?: McpCondition;
  hosted?: string[];
}

const PLACES = ["query", "form", "json"] as const;
type Place = (typeof PLACES)[number];

/** Whether it is about the body, and so cannot be decided without it. */
export function readsBody({ form, json, graphql, mcp, hosted }: When = {}): boolean {
  return Boolean(form ?? json ?? graphql ?? mcp ?? hosted);
}

/** A body that is wanted only `if it fits` may stream when it is too large, and is then watched for the same names. */
export function bodyWanted(when: When | undefined, request: RequestView): "whole" | "if it fits" | undefined {
  if (!when || request.websocket) return undefined;
  if (when.git) return isPush(request) ? "whole" : undefined;
  if (readsBody(request.source.findings?.hosted ? { ...when, hosted: undefined } : when)) return "whole";
  if (!(when.query ?? when.query_only) || !mayHoldParameters(request)) return undefined;
  return when.query_only && isRead(request) ? "whole" : when.query && "if it fits";
}

const isRead = ({ method }: RequestView): boolean => ["GET", "HEAD", "OPTIONS"].includes(method);

/** `body` is given where `bodyWanted` says so. Throws `UnreadableBody`, and for a record `NotRecorded`. */
export function holds(when: When, broad: boolean, request: RequestView, body?: BodyView): boolean {
  // The calls in a WebSocket come after its handshake, and are not read.
  if (request.websocket && readsBody(broad ? when : { ...when, hosted: undefined })) return broad;
  const reading = new Reading(broad, request, body, false);
  const held = reading.holds(when);
  if (reading.metRedaction && held !== new Reading(broad, request, body, true).holds(when)) {
    throw new NotRecorded("a rule depends on a value that was redacted");
  }
  return held;
}

/** Whether the conditions on the head hold, which spares the wait for a body where they do not. */
export function headHolds({ headers, query, query_only }: When = {}, broad: boolean, request: RequestView): boolean {
  const when = broad ? { headers } : { headers, query, query_only };
  return new Reading(broad, request, undefined, true).holds(when);
}

class Reading {
  metRedaction = false;

  /** `redactedMatches` is the answer to suppose for each value that a record hides. */
  constructor(
    readonly broad: boolean,
    readonly request: RequestView,
    readonly body: BodyView | undefined,
    readonly redactedMatches: boolean,
  ) {}

  holds(when: When): boolean {
    const { headers, query_only, graphql, git, mcp, hosted } = when;
    const { request, body } = this;
    if (git && !gitHolds(git, this.broad, body)) return false;
    if (body && !pushOf(body) && request.source.findings && isLossy(body)) {
      throw new NotRecorded("a rule reads the body, and the record holds only a rendering of it");
    }
    if (graphql && isHeavyToStudy(body)) throw new HeavyBody();
    return (!headers || Object.entries(headers).every(([name, values]) => this.#header(name, values))) &&
      (!query_only || this.#namesOnly(query_only)) &&
      (!PLACES.some((place) => when[place]) || this.#parameters(when)) &&
      (!graphql || this.each(graphqlCalls(request.url, body!), (call) => graphqlHolds(graphql, call, this))) &&
      (!mcp || mcpHolds(mcp, request.headers, body!, this)) &&
      (!hosted || this.#hosted(hosted));
  }

  /** `items` is absent where they cannot be read one way only. */
  each<T>(items: T[] | undefined, passes: (item: T) => boolean): boolean {
    if (!items) return this.broad;
    return this.broad ? items.some(passes) : items.length > 0 && items.every(passes);
  }

  matches(values: Values, value: unknown): boolean {
    if (typeof value === "string" && this.request.source.findings && isRedacted(value) && !values.includes("*")) {
      this.metRedaction = true;
      return this.redactedMatches;
    }
    return this.broad ? resemblesListed(values, value) : isListed(values, value);
  }

  /** CGI and its heirs read `_` in a header's name as `-`, and any server may take one item of a list. */
  #header(name: string, values: Values): boolean {
    const sent = this.request.headers.filter(([its]) => looseKey(its) === looseKey(name));
    const found = sent.flatMap(([, value]) => this.broad ? [value, ...value.split(",")] : [value]);
    const spelled = sent.some(([its]) => its.toLowerCase() === name.toLowerCase());
    return this.each(spelled ? found : [...found, undefined], (value) => this.matches(values, value));
  }

  /** Frameworks take the body of a GET for more of its query. */
  #namesOnly(names: string[]): boolean {
    const { kind, form, calls } = this.body && isRead(this.request) ? bodyParameters(this.body) : NO_PARAMETERS;
    const fields = [...queryFields(this.request.url).all, ...kind === "json" ? [] : form.all];
    const keys = calls.flatMap((call) => isJsonObject(call) ? Object.keys(call) : []);
    return kind !== "doubt" && [...fields.map(({ name }) => name), ...keys].every((name) => this.matches(names, name));
  }

  #parameters(when: When): boolean {
    const held = this.body ? bodyParameters(this.body) : NO_PARAMETERS;
    if (this.body && PLACES.some((place) => when[place] && isInDoubt(place, when[place], held, this.body!))) {
      return this.broad;
    }
    if (!this.broad && when.json && held.kind === "json" && mayBeIgnored(when.json, held, this.request)) return false;
    const tests = PLACES.flatMap((place) =>
      Object.entries(when[place] ?? {}).map(([name, values]) => this.#parameter(place, name, values, held))
    );
    return this.each(held.calls.length > 0 ? held.calls : [undefined], (call) => tests.every((passes) => passes(call)));
  }

  /** The test of one parameter, for each call of a batch. The query and the form are looked at once for all of them. */
  #parameter(place: Place, name: string, values: Values, held: BodyParameters): (call: unknown) => boolean {
    const passes = (value: unknown): boolean => this.matches(values, value);
    const [query, paths] = [queryFields(this.request.url), pathsOf(name)];
    const jsonPaths = /[.[]/.test(name) ? [...paths, [looseKey(name)]] : paths;
    if (this.broad) {
      const inFields = [query, held.form].some((fields) => paths.some((path) => fields.at(path, true).some(passes)));
      return (call) => inFields || jsonPaths.some((path) => jsonAt(call, path, true).some(passes));
    }
    const allPass = (found: unknown[]): boolean => found.length > 0 ? found.every(passes) : passes(undefined);
    const inFields =
      [query, held.form].every((fields) =>
        paths.every((path) => !fields.mentions(path) || allPass(fields.at(path, false)))
      ) &&
      (place === "json" || allPass((place === "query" ? query : held.form).spelled(name)));
    const agrees = (call: unknown, path: string[]): boolean =>
      jsonAt(call, path.slice(0, 1), true)[0] === undefined || allPass(jsonAt(call, path, true));
    return (call) =>
      inFields && (place !== "json" || allPass(jsonAt(call, name.split("."), false))) &&
      jsonPaths.every((path) => agrees(call, path));
  }

  /** Keys that differ only in case are no doubt here, since the schemas of real tools have them. */
  #hosted(listed: string[]): boolean {
    const { request, body } = this;
    const names = request.hosted ??= request.source.findings?.hosted ??
      (request.websocket ? [] : hostedInBody(body!));
    return names?.length === 0 ? !this.broad : this.each(names, (name) => this.matches(listed, name));
  }
}

/**
 * Frameworks ignore JSON that is not declared as such, and act without it, so a `dry_run` in it would protect nothing.
 * An RPC server has nothing to run without the body.
 */
function mayBeIgnored(wanted: Wanted, { calls }: BodyParameters, { url, headers }: RequestView): boolean {
  const type = headerValue(headers, "content-type");
  if (/^application\/(?:[\w.-]+\+|x-amz-)?json[\d.-]*\s*(?:;|$)/i.test(type ?? "")) return false;
  const flags = Object.values(wanted).flat().some((value) => /^(?:true|false)$/i.test(`${value}`));
  return flags || url.query !== "" ||
    (type !== undefined && !calls.every((call) => isJsonObject(call) && "method" in call));
}

/** Whether a record's text may read otherwise than the bytes did. A mark in the wrong place can break a format. */
function isLossy(body: BodyView): boolean {
  return isRewritten(body.source) || (isRedacted(body.source) && bodyParameters(body).kind === "doubt");
}

/** Whether a server that expects this place's format could find in the body what is not read here. */
function isInDoubt(place: Place, wanted: Wanted, { kind, form }: BodyParameters, body: BodyView): boolean {
  if (kind === "doubt") {
    return place !== "query" || !/^multipart/i.test(body.type) || mayName(body, Object.keys(wanted));
  }
  if (place === "query" || kind === "empty" || kind === place) return false;
  if (kind === "other") return true;
  if (place === "form") return body.source.includes("&");
  // Uploads and webhooks put JSON into a field, and a lenient parser skips what stands before a brace.
  return form.all.some(({ name, value }) => /[{"]/.test(name) || /^\s*[{[]/.test(value));
}
