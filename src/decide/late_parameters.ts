/** Watches a body that streams for the parameters that would have changed its decision, had it been held. */
import type { Buffer } from "node:buffer";
import { type Header, headerList } from "../http/message.ts";
import { watchedContent } from "../http/watched_content.ts";
import { type Decision, denial, type LeakMode, Refusal } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { conditionsOf, dependsOnOverride, type Rule, takes } from "../policy/rules.ts";
import { type Field, FieldReader } from "../request/fields.ts";
import { sharesKeyWith } from "../request/form.ts";
import { isOverride, mayOverrideInBody, methodsNamed, overriddenPaths, overridesAmong } from "../request/overrides.ts";
import { mayHoldParameters } from "../request/parameters.ts";
import type { RequestView } from "../request/view.ts";
import { byRules } from "./by_rules.ts";

export class LateParameters {
  /** Nothing where there is nothing to watch for. An override is noted even if no rule minds, since a draft's may. */
  static of(request: RequestView, policy: Policy, leaks: LeakMode): LateParameters | undefined {
    if (request.held || !mayHoldParameters(request)) return undefined;
    const placed = policy.rules.placed(request.url, overriddenPaths(request));
    const overrides = mayOverrideInBody(request) &&
      (leaks !== "allow" || dependsOnOverride(placed) || policy.confine.length > 0);
    return overrides || request.notes.watched ? new LateParameters(request, policy, placed) : undefined;
  }

  private constructor(
    readonly request: RequestView,
    readonly policy: Policy,
    readonly placed: Rule[],
  ) {}

  /** Throws a `Refusal` before the end of such a parameter has left. */
  async *watched(body: AsyncIterable<Buffer>, headers: Header[]): AsyncIterable<Buffer> {
    const isWatched = sharesKeyWith(this.request.notes.watched ?? []);
    const wants = (name: string): boolean => isOverride(name) || isWatched(name);
    const [content, asSent] = [0, 1].map(() => new FieldReader(headers, wants, { anyValue: true }));
    const watcher = {
      push: (bytes: Buffer) => this.#check(content.push(bytes)),
      end: () => this.#check(content.end()),
    };
    const encoded = headerList(headers, "content-encoding").length > 0;
    const waiting: Buffer[] = [];
    for await (const chunk of watchedContent(body, headers, watcher)) {
      // Rack and PHP undo no encoding, and a gzip header can hold any text.
      if (encoded) this.#check(asSent.push(chunk));
      waiting.push(chunk);
      if (!content.inField && !asSent.inField) yield* waiting.splice(0);
    }
    this.#check(asSent.end());
    yield* waiting;
  }

  #check(fields: Field[]): void {
    if (fields.length === 0) return;
    if (this.request.notes.watched && fields.some(([name]) => !isOverride(name))) {
      throw new Refusal(tooLate("sets a parameter that a rule has read in the query"));
    }
    const { request } = this;
    const overrides = mayOverrideInBody(request) ? overridesAmong(fields) : [];
    if (overrides.length === 0) return;
    const refusal = this.#refusedAs(
      request.notes.overrides = methodsNamed([...request.notes.overrides ?? [], ...overrides]),
    );
    if (refusal) throw new Refusal(refusal);
  }

  /** No condition can be tried any more, and nobody asked, so the request goes on only where neither is needed. */
  #refusedAs(overrides: string[]): Decision | undefined {
    const { request, policy, placed } = this;
    const isSwayed = (rule: Rule): boolean => takes(rule, request, overrides) !== takes(rule, request, []);
    const swayed = placed.filter(isSwayed);
    const deny = swayed.find((rule) => rule.action === "deny" && !conditionsOf(rule));
    if (deny) return byRules([deny]);
    const allowed = policy.mode === "observe" ||
      placed.some((rule) => rule.action === "allow" && !conditionsOf(rule) && takes(rule, request, overrides));
    const confining = policy.confine.flatMap(({ after, only }) =>
      [after, only].flatMap((rules) => rules.placed(request.url))
    );
    const stands = swayed.every(({ action }) => action === "allow" && allowed) && !confining.some(isSwayed);
    return stands ? undefined : tooLate("asks for another method, which the rules treat otherwise");
  }
}

function tooLate(what: string): Decision {
  return denial("unreadable", `The request's body was too large to hold for the decision, and ${what}.`);
}
