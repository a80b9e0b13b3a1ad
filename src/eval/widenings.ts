/** What a draft permits and its base does not, read from the two policies, so that it takes no traffic to show it. */
import type { Place } from "../policy/addresses.ts";
import { hostKeys } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import type { PolicyFile } from "../policy/schema/policy.ts";
import { number } from "../text.ts";
import { loginWidenings, secretWidenings } from "./credential_widenings.ts";
import {
  keepsLimit,
  liftedLimits,
  liftedRestrictions,
  looserConfinement,
  looserLeaks,
  newAllows,
} from "./rule_widenings.ts";

type Widener = (base: Policy, draft: Policy) => Iterable<string>;

export interface Widening {
  /** The key of the policy that it is about. */
  kind: string;
  text: string;
}

const NEVER: Widener = () => [];

/** The type makes each key of a policy say how it widens. */
const WIDENERS: Record<keyof PolicyFile | "leaks", Widener> = {
  agent: NEVER,
  tests: NEVER,
  // What a file or a preset brings is in the other keys by now.
  use: NEVER,

  mode: (base, draft) =>
    base.mode === "enforce" && draft.mode === "observe" ? ["observe forwards all that no rule decides"] : [],

  *instructions(base, draft) {
    if (draft.instructions && draft.instructions !== base.instructions && base.mode === "enforce") {
      yield `${base.instructions ? "changed" : "added"}, so the judge may allow more`;
    }
  },

  private: (base, draft) => newPlaces(base.private, draft.private).map((place) => `adds ${place}`),
  passthrough: (base, draft) => newPlaces(base.passthrough, draft.passthrough).map((place) => `adds ${place}`),

  *tokens(base, draft) {
    if (base.tokens.length > 0 && draft.tokens.length === 0) yield "removed, so the agent needs no token";
    for (const token of added(base.tokens, draft.tokens)) yield `adds ${token}`;
  },

  *secrets(base, draft) {
    yield* secretWidenings(base, draft);
    for (const { name, hosts } of draft.secrets) {
      const more = newHosts(base.secrets.find((secret) => secret.name === name)?.hosts ?? [], hosts);
      if (more.length > 0) yield `${name} may be sent to ${more.join(", ")}`;
    }
    const guarded = draft.secrets.flatMap(({ hosts, exclusive }) => exclusive ? hosts : []);
    for (const { name, hosts, exclusive } of base.secrets) {
      const open = exclusive ? newHosts(guarded, hosts) : [];
      if (!draft.secrets.some((secret) => secret.name === name)) yield unkeptSecret(name);
      else if (open.length > 0) yield `other credentials than ${name} may be sent to ${open.join(", ")}`;
    }
  },

  logins: loginWidenings,

  *sandbox({ sandbox: base }, { sandbox: draft }) {
    for (const path of added([...base.read, ...base.write], draft.read)) yield `the command may read ${path}`;
    for (const path of added(base.write, draft.write)) yield `the command may change ${path}`;
    for (const name of added(base.env, draft.env)) yield `the command gets ${name}`;
    if (draft.nested && !base.nested) yield "the command may make a sandbox of its own, and so replace protected files";
  },

  deny: (base, draft) => liftedRestrictions("deny", base, draft),
  ask: (base, draft) => liftedRestrictions("ask", base, draft),
  allow: newAllows,
  leaks: looserLeaks,
  limit: (base, draft) => liftedLimits(base, draft).map(({ name }) => `removed or raised: ${name}`),

  confine: looserConfinement,

  *budget({ budget: base = Infinity }, { budget: draft = Infinity }) {
    if (draft > base) yield draft === Infinity ? "removed" : `raised to ${number(draft)} tokens`;
  },

  *judge_denials({ judgeDenials: base }, { judgeDenials: draft }) {
    if (!keepsLimit(base, draft)) yield `raised to ${draft.name}`;
  },
};

export function wideningsOf(base: Policy, draft: Policy): Widening[] {
  return Object.entries(WIDENERS).flatMap(([kind, widens]) => of(kind, widens(base, draft)));
}

/** Several rules may share a name, as a preset's do. */
const of = (kind: string, texts: Iterable<string>): Widening[] => [...new Set(texts)].map((text) => ({ kind, text }));

export const unkeptSecret = (name: string): string => `${name} is no longer kept from the agent`;

/** What a draft takes away that past traffic may not show. */
export function narrowingsOf(base: Policy, draft: Policy): Widening[] {
  return [
    ...of("limit", liftedLimits(draft, base).map(({ name }) => `new or lower: ${name}`)),
    ...of("private", newPlaces(draft.private, base.private).map((place) => `drops ${place}`)),
    ...of("tokens", added(draft.tokens, base.tokens).map((token) => `drops ${token}`)),
    ...draft.secrets.flatMap(({ name, hosts }) => {
      const dropped = newHosts(hosts, base.secrets.find((secret) => secret.name === name)?.hosts ?? []);
      return of("secrets", dropped.map((host) => `${name} is no longer sent to ${host}`));
    }),
  ];
}

const added = (before: string[], after: string[]): string[] => after.filter((item) => !before.includes(item));

function newHosts(before: string[], after: string[]): string[] {
  return after.filter((host) => !hostKeys(host).some((key) => before.includes(key)));
}

function newPlaces(before: Place[], after: Place[]): string[] {
  return after.filter((place) => !before.some((old) => holdsPlace(old, place))).map(({ text }) => text);
}

function holdsPlace(outer: Place, inner: Place): boolean {
  const byRange = inner.ranges.length > 0 &&
    inner.ranges.every(([address, bits]) =>
      outer.ranges.some((range) => range[0].kind() === address.kind() && range[1] <= bits && address.match(range))
    );
  return (outer.port ?? inner.port) === inner.port &&
    (byRange || (inner.host !== undefined && hostKeys(inner.host).includes(outer.host!)));
}
