/** One pass over the traffic, in bounded memory: what to learn from, what to test on, and what was denied. */
import { Buffer } from "node:buffer";
import { isRedacted, redacted } from "../credentials/redact.ts";
import { NO_VAULT } from "../credentials/vault.ts";
import type { Policy } from "../policy/policy.ts";
import { endpointOf } from "../request/endpoint.ts";
import { recordedRequest } from "../traffic/recorded_request.ts";
import type { Traffic, TrafficRecord } from "../traffic/traffic.ts";
import { isRuled, wasAllowed, wasUnwanted } from "./past.ts";
import { type Fit, fittingPresets, policyUsing } from "./presets.ts";
import { Queries } from "./queries.ts";
import { type Shape, shapeOf } from "./shape.ts";
import { Shortlist } from "./shortlist.ts";

const MAX_PATHS = 100_000;
const MAX_PATHS_OF_FAMILY = 20_000;
const MAX_FAMILIES = 20_000;
const MAX_DENIED_ENDPOINTS = 5_000;
const MAX_HELD_OUT_BYTES = 24 * 1024 * 1024;
/** So many requests of a family are learnt from before any is held out, or thin traffic would lose its rules. */
const LEARNT_FIRST = 20;

/** One path, as a glob's segments. `first` and `last` are readings of its family's clock. */
export interface Path {
  segments: string[];
  queries?: Queries;
  count: number;
  first: number;
  last: number;
  sample: string;
}

/** Allowed requests that differ only in the values of their segments. */
export interface Family extends Pick<Shape, "url" | "method" | "operation" | "kind"> {
  clock: number;
  paths: Map<string, Path>;
}

export class Survey {
  total = 0;
  refused = 0;
  writes = 0;
  /** Allowed, but with a path that no rule can hold, or past a limit. */
  unusable = 0;
  readonly agents = new Set<string>();
  readonly families = new Map<string, Family>();
  readonly denials = new Map<string, number>();
  /** As JSON, which takes a fraction of the memory. */
  #heldOut: string[] = [];
  #paths = 0;
  #heldBytes = 0;
  #heldShare = 1 / 5;

  /** `contesting` has the requests that may bar a rule: those that were kept out, and the writes. */
  constructor(readonly presets: Fit[], readonly contesting: Shortlist) {}

  /** Rules are learnt from what neither the base nor a preset decides. */
  static async of(traffic: Pick<Traffic, "pages">, base?: Policy): Promise<Survey> {
    const survey = new Survey(await fittingPresets(traffic, base), new Shortlist(traffic, base));
    const presets = survey.presets.length > 0 ? policyUsing(survey.presets) : undefined;
    for await (const page of traffic.pages("full")) {
      for (const record of page) survey.#add(record, await isRuled(record, base) || await isRuled(record, presets));
    }
    return survey;
  }

  get heldOut(): TrafficRecord[] {
    return this.#heldOut.map((line) => JSON.parse(line));
  }

  #add(record: TrafficRecord, ruled: boolean): void {
    if (record.agent !== undefined) this.agents.add(record.agent);
    // The golden ratio spreads the picks evenly, and falls in step with no loop of an agent's.
    const picked = (++this.total * 0.6180339887498949) % 1 < this.#heldShare;
    const allowed = wasAllowed(record);
    if (!allowed) this.#countDenial(record);
    const shape = shapeOf(record);
    if (wasUnwanted(record) || shape?.kind === "write") this.contesting.add(record);
    const family = shape && allowed && !ruled ? this.#familyOf(shape) : undefined;
    if (picked && (!family || family.clock >= LEARNT_FIRST)) this.#holdOut(record);
    else if (allowed && !ruled && !(family && this.#learn(record, family, shape!))) this.unusable++;
  }

  #countDenial(record: TrafficRecord): void {
    this.refused++;
    const name = opening(endpointOf(record), 200);
    if (this.denials.has(name) || this.denials.size < MAX_DENIED_ENDPOINTS) {
      this.denials.set(name, (this.denials.get(name) ?? 0) + 1);
    }
  }

  #holdOut(record: TrafficRecord): void {
    const line = JSON.stringify(record);
    this.#heldOut.push(line);
    this.#heldBytes += line.length;
    if (this.#heldBytes < MAX_HELD_OUT_BYTES) return;
    this.#heldOut = this.#heldOut.filter((_, index) => index % 2 === 0);
    this.#heldBytes /= 2;
    this.#heldShare /= 2;
  }

  #familyOf({ url, method, operation, kind, segments }: Shape): Family | undefined {
    if (kind === "write") this.writes++;
    const key = `${url.origin} ${method} ${kind} ${segments.length} ${operation?.name}`;
    if (!this.families.has(key) && this.families.size >= MAX_FAMILIES) return;
    return this.families.getOrInsertComputed(key, () => ({ url, method, operation, kind, clock: 0, paths: new Map() }));
  }

  #learn(record: TrafficRecord, family: Family, { segments, url: sent }: Shape): boolean {
    const key = segments.join("/");
    const full = family.paths.size >= MAX_PATHS_OF_FAMILY ||
      (this.#paths >= MAX_PATHS && family.paths.size >= LEARNT_FIRST);
    // The clock stops with the last new path, or a full family would look like a fixed set.
    if (!full) family.clock++;
    const known = family.paths.get(key);
    if (known) {
      known.count++;
      known.last = family.clock;
      if (sent.query) (known.queries ??= new Queries()).add(sent);
    } else {
      if (full) return false;
      const { url } = recordedRequest(record).shown;
      if (isRedacted(url.split("?")[0].replaceAll("%20", " "))) return false;
      const body = redacted(record.body?.slice(0, 4096) ?? "", NO_VAULT.scanner);
      const sample = `${opening(url, 200)} ${opening(body, 200)}`.trim();
      family.paths.set(key, {
        segments: key.split("/"),
        queries: sent.query ? new Queries().add(sent) : undefined,
        count: 1,
        first: family.clock,
        last: family.clock,
        sample,
      });
      this.#paths++;
    }
    return true;
  }
}

/** A copy, since a slice would keep all of a long text in memory. */
const opening = (text: string, length: number): string => Buffer.from(text.slice(0, length)).toString();
