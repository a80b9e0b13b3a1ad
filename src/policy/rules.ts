/** A policy's rules, compiled once. Allow is read narrowly, and deny broadly. */
import { type BodyView, MAX_BODY_BYTES, OPENING_BYTES, UnreadableBody } from "../request/body.ts";
import { formFields } from "../request/form.ts";
import { NotRecorded } from "../request/notes.ts";
import { ANY_METHOD, bodyOverrides, headOverrides, mayOverrideInBody, overriddenPaths } from "../request/overrides.ts";
import type { Url } from "../request/url.ts";
import type { RequestView } from "../request/view.ts";
import { embeddedAddress } from "./addresses.ts";
import { bodyWanted, headHolds, holds, type When } from "./conditions.ts";
import { type Action, LEAK_MODES, type LeakMode, type Limit } from "./decision.ts";
import { hostKeys, type Pattern } from "./pattern.ts";
import { RuleIndex } from "./rule_index.ts";

export interface Rule {
  action: Action;
  /** The name that the policy gives it, or else what it matches. */
  name: string;
  pattern: Pattern;
  methods?: string[];
  when?: When;
  leaks?: LeakMode;
  limit?: Limit;
  /** The file or preset that it is from, where that is not the policy's own file. */
  source?: string;
  quiet?: boolean;
}

const keys = new WeakMap<Rule, string>();

/** The same for two rules that take the same requests to the same end. */
export function ruleKey(rule: Rule): string {
  return keys.getOrInsertComputed(
    rule,
    ({ action, pattern, methods, when }) => JSON.stringify([action, pattern, methods?.toSorted(), when]),
  );
}

export class Rules {
  readonly all: Rule[] = [];
  #index = new RuleIndex();
  /** This one's index comes last, after those of the rules that it was laid over. */
  #indexes = [this.#index];

  constructor(rules: Rule[]) {
    this.add(rules);
  }

  add(rules: Rule[]): void {
    for (const rule of rules) {
      this.all.push(rule);
      this.#index.add(rule);
    }
  }

  /** These rules and a few more, to try a change without compiling all again. Its `all` lists only the new ones. */
  with(more: Rule[]): Rules {
    const rules = new Rules(more);
    rules.#indexes.unshift(...this.#indexes);
    return rules;
  }

  /** The rules that decide the request, all of one action, the foremost first. The body is read only if one needs it. */
  async match(request: RequestView): Promise<Rule[]> {
    const placed = this.placed(request.url, overriddenPaths(request));
    let methods = placed.some((rule) => rule.methods) ? headOverrides(request) : [];
    if (mayOverrideInBody(request) && dependsOnOverride(placed)) {
      methods = [...methods, ...await overrideIn(request, placed)];
    }
    const taking = placed.filter((rule) => takes(rule, request, methods));
    if (taking.length === 1 && !conditionsOf(taking[0])) return taking;
    for (const action of ["deny", "ask", "allow"]) {
      const held = await this.#holding(taking.filter((rule) => rule.action === action), request);
      if (held.length > 0) return held.sort((a, b) => rank(b) - rank(a));
    }
    return [];
  }

  async #holding(rules: Rule[], request: RequestView): Promise<Rule[]> {
    const [held, open]: Rule[][] = [[], []];
    for (const rule of rules) {
      const conditions = conditionsOf(rule) ?? [];
      if (conditions.some((when) => bodyWanted(when, request))) {
        if (conditions.every((when) => headHolds(when, rule.action !== "allow", request))) open.push(rule);
      } else if (conditions.length === 0 || await this.satisfies(rule, request)) held.push(rule);
    }
    // Once the head has decided, only a rule that would add to the decision is worth holding the body for.
    for (const rule of held.length === 0 ? open : open.filter(({ leaks, limit }) => leaks || limit)) {
      if (await this.satisfies(rule, request)) held.push(rule);
    }
    return held;
  }

  /** Whether the request meets the rule's conditions. */
  protected async satisfies(rule: Rule, request: RequestView): Promise<boolean> {
    const conditions = conditionsOf(rule)!;
    const wanted = conditions.map((when) => bodyWanted(when, request));
    const body = wanted.includes("whole")
      ? await request.body()
      : wanted.some(Boolean)
      ? await ifItFits(request)
      : undefined;
    if (!body && wanted.some(Boolean)) {
      const names = conditions.flatMap(({ query = {} }) => Object.keys(query));
      request.notes.watched = [...new Set([...request.notes.watched ?? [], ...names])];
    }
    return conditions.every((when) => holds(when, rule.action !== "allow", request, body));
  }

  /** The rules whose pattern takes the URL, whatever their methods and conditions. */
  placed(url: Url, otherPaths: string[] = []): Rule[] {
    if (this.#indexes.length === 1) return this.#index.placed(url, otherPaths);
    return this.#indexes.flatMap((index) => index.placed(url, otherPaths));
  }

  /** The rules for this host, whatever their paths. */
  onHost(host: string): Rule[] {
    const hosts = [...hostKeys(host), embeddedAddress(host) ?? ""];
    return this.#indexes.flatMap(({ byHost }) => hosts.flatMap((key) => byHost.get(key) ?? []));
  }

  /** Whether an allow rule names this host, as one for every host does not. */
  names(host: string): boolean {
    return this.#indexes.some((index) => index.names(host));
  }

  /** A rule that restricts anything on this host and port, and so could not be kept in a tunnel that is not read. */
  covering({ host, port }: Url): Rule | undefined {
    return this.onHost(host).find(({ action, pattern }) => action !== "allow" && (pattern.port ?? port) === port);
  }
}

/** An allow must list every method that the origin could use. For a deny or an ask, one is enough. */
export function takes({ action, methods }: Rule, { method, websocket }: RequestView, overrides: string[]): boolean {
  if (!methods) return true;
  if (action === "allow") {
    return methods.includes(websocket ? "WEBSOCKET" : method) && overrides.every((name) => methods.includes(name));
  }
  return methods.includes(method) || (websocket && methods.includes("WEBSOCKET")) ||
    overrides.some((name) => name === ANY_METHOD || methods.includes(name));
}

/** Whether another method in the body of a POST could change which of these rules decide it. */
export function dependsOnOverride(placed: Rule[]): boolean {
  const refuses = (rule: Rule): boolean => rule.action === "deny" && !conditionsOf(rule) && !swayed(rule);
  return placed.some(swayed) && !placed.some(refuses);
}

const swayed = ({ action, methods }: Rule): boolean => methods?.includes("POST") === (action === "allow");

/** A body that is not held is watched as it streams. So that a deny stops all of it, a deny holds as much as it can. */
async function overrideIn(request: RequestView, placed: Rule[]): Promise<string[]> {
  const { findings } = request.source;
  const restricts = placed.some((rule) => swayed(rule) && rule.action !== "allow");
  const body = await ifItFits(request, restricts || findings ? MAX_BODY_BYTES : OPENING_BYTES).catch((error) => {
    if (!(error instanceof NotRecorded && findings)) throw error;
  });
  return [...body ? bodyOverrides(body) : [], ...findings?.notes?.overrides ?? []];
}

async function ifItFits(request: RequestView, limit?: number): Promise<BodyView | undefined> {
  try {
    return await request.body(limit);
  } catch (error) {
    if (!(error instanceof UnreadableBody && (error.streams || error.unsearchable))) throw error;
  }
}

const queryConditions = new WeakMap<Rule, When[]>();

/** The query of an `exact` names parameters like any others, which a body can also set. */
export function conditionsOf(rule: Rule): When[] | undefined {
  const { when, pattern: { query } } = rule;
  if (!query) return when && [when];
  return queryConditions.getOrInsertComputed(rule, () => {
    const fields = formFields(query.slice(1)).filter(({ name, split }) => name && !split);
    const groups = rule.action === "allow"
      ? Map.groupBy(fields, ({ name }) => name).values()
      : fields.map((one) => [one]);
    const implied = [...groups].map((some): When => ({ query: { [some[0].name]: some.map(({ value }) => value) } }));
    return when ? [when, ...implied] : implied;
  });
}

/** Of several allows, the narrowest that says what to do with a leak comes first, so that their order means nothing. */
function rank({ leaks, pattern }: Rule): number {
  return leaks ? 3 * (pattern.segments?.length ?? 1) + 3 - LEAK_MODES.indexOf(leaks) : 0;
}
