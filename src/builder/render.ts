/** Writes a draft as YAML. Values go through the library and comments through `comment`, so text stays text. */
import { Document, type Node } from "yaml";
import { redacted } from "../credentials/redact.ts";
import { NO_VAULT } from "../credentials/vault.ts";
import { knownAddresses, listsHost } from "../policy/addresses.ts";
import { append, entryNode, YAML_STYLE } from "../policy/change.ts";
import { type Policy, restorePolicy } from "../policy/policy.ts";
import { spellAuthority } from "../request/url.ts";
import { counted } from "../text.ts";
import { isAgent } from "./agents.ts";
import { type Draft, type DraftRule, FREQUENT, rulesFor } from "./draft.ts";
import { calls, type Endpoint, nameOf } from "./endpoints.ts";
import type { Evidence } from "./evidence.ts";
import { entryOf, type Fit, grouped } from "./presets.ts";
import { comment, movePaths, needsInstructions, startingDocument } from "./start.ts";
import { heldOutReport, requests } from "./trial.ts";
import { needsPrivate } from "./vocabulary.ts";

const MAX_LISTED = 20;
const MAX_ON_A_LINE = 3;

const NO_BASE = "The policy that was in force is not known, so this draft has none of its secrets, deny and ask " +
  "rules or limits. Name it with --base to keep them.";

/** The text has been loaded as a policy, so it is valid. `folder` is where it will be kept. */
export async function render(
  evidence: Evidence,
  draft: Draft,
  agent?: string,
  folder: string = ".",
): Promise<{ text: string; summary: string[] }> {
  const { base, survey } = evidence;
  const document = startingDocument(base, agent, draft.instructions);
  const rules = rulesFor([...draft.allowed.keys()]).sort((a, b) => a.rule.glob < b.rule.glob ? -1 : 1);
  append(document, "use", presetNodes(document, survey.presets, Boolean(base)));
  append(document, "allow", ruleNodes(document, rules, draft, Boolean(base)));
  append(document, "private", privateNodes(document, evidence));
  const report = await heldOutReport(policyOf(document, base), survey.heldOut);
  const others = evidence.endpoints.filter((endpoint) => !draft.allowed.has(endpoint));
  const summary = [
    base ? `Started from ${base.file}${base.mode === "observe" ? ", and made to enforce" : ""}.` : NO_BASE,
    `${base ? "Added" : "Drafted"} ${counted(rules.length, "rule")} and ${
      counted(grouped(survey.presets).length, "preset")
    } from ${requests(survey.total)}.`,
    report,
    `Left out: ${requests(survey.refused)} denied, held or labelled deny; ${
      calls(others.filter(({ kind }) => kind === "write"))
    } writes; ` +
    `${
      calls(others.filter(({ kind }) => kind !== "write"))
    } rare or contested reads; ${survey.unusable} with an unusable path or past a limit.`,
  ];
  const notes = leftOut(evidence, others);
  if (!needsInstructions(base) && draft.instructions) {
    notes.push("", "The model suggests these instructions:", ...draft.instructions.split("\n"));
  }
  if (!base) document.commentBefore = comment(summary);
  const closing = comment(base ? [...summary, ...notes] : notes.slice(1));
  document.comment = [document.comment, closing].filter(Boolean).join("\n\n") || null;
  policyOf(document, base);
  if (base) movePaths(document, base, folder);
  return { text: document.toString(YAML_STYLE), summary };
}

function policyOf(document: Document, base?: Policy): Policy {
  return restorePolicy({ file: "the draft", used: {}, ...base?.sources, text: document.toString(YAML_STYLE) });
}

function presetNodes(document: Document, fits: Fit[], added: boolean): Node[] {
  return grouped(fits).map((some) => {
    const [entry, [{ preset }]] = [entryOf(some), some];
    return Object.assign(some.length > MAX_ON_A_LINE ? document.createNode(entry) : entryNode(document, entry), {
      commentBefore: comment([
        `${added ? "New: " : ""}${requests(calls(some))} allowed. To see its rules: crabtrap presets ${preset}`,
        ...adviceOn(some),
      ]),
    });
  });
}

function adviceOn(fits: Fit[]): string[] {
  const [{ preset, names }] = fits;
  if (isAgent(preset)) return ["It also denies the agent's telemetry, and shows it your settings for it."];
  if (preset !== "github") return [];
  if (names.size > 0) return ["It pushed there. With write, it may also open issues and pull requests, and comment."];
  const written = fits.filter(({ writes }) => writes >= FREQUENT).map(({ place }) => place);
  return written.length > 0
    ? [`To let it push to agent/*, open and comment unjudged, add write: [${written.join(", ")}]`]
    : [];
}

function ruleNodes(document: Document, rules: DraftRule[], { allowed }: Draft, added: boolean): Node[] {
  return [...Map.groupBy(rules, ({ endpoints }) => endpoints[0].url.origin)].flatMap(([origin, some], group) =>
    some.map((rule, index) => {
      const { endpoints, endpoints: [{ kind }] } = rule;
      const reasons = new Set(endpoints.flatMap((endpoint) => allowed.get(endpoint) ?? []));
      return Object.assign(entryNode(document, rule.rule), {
        spaceBefore: index === 0 && group > 0,
        commentBefore: comment([
          ...index === 0 ? [`--- ${origin} ---`] : [],
          `${added ? "New: " : ""}${requests(calls(endpoints))} allowed${
            kind === "model" ? "; the agent's own model" : ""
          }`,
          ...[...reasons].map((reason) => `The model's reason: ${reason}`),
        ]),
      });
    })
  );
}

function privateNodes(document: Document, { endpoints, survey, base }: Evidence): Node[] {
  const local = [...endpoints, ...survey.presets].filter(({ url: { host, port } }) =>
    needsPrivate(host) && !listsHost(base?.private ?? [], host, port) &&
    !base?.private.some(({ ranges }) => ranges.length > 0 && !knownAddresses(host))
  );
  return [...Map.groupBy(local, ({ url }) => spellAuthority(url.host, url.port))]
    .filter(([, some]) => calls(some) >= FREQUENT)
    .map(([place, some]) =>
      Object.assign(document.createNode(place), {
        commentBefore: comment([
          `A private host, which no rule can reach unless it is listed here; ${requests(calls(some))} allowed`,
        ]),
      })
    );
}

function leftOut({ survey }: Evidence, others: Endpoint[]): string[] {
  const section = (title: string, items: string[][]): string[] =>
    items.length === 0 ? [] : [
      "",
      title,
      ...items.slice(0, MAX_LISTED).flat(),
      ...items.length > MAX_LISTED ? [`  and ${items.length - MAX_LISTED} more`] : [],
    ];
  const offered = ({ kind, count, barred }: Endpoint): boolean => kind === "write" && count >= FREQUENT && !barred;
  const offers = others.filter(offered).flatMap((endpoint) => rulesFor([endpoint])).map((offer) => {
    const document: Document = new Document([]);
    document.add(entryNode(document, offer.rule));
    return [
      `  # ${requests(calls(offer.endpoints))} allowed`,
      ...document.toString(YAML_STYLE).trimEnd().split("\n").map((line) => `  ${line}`),
    ];
  });
  const rest = others.filter((endpoint) => !offered(endpoint))
    .map((
      endpoint,
    ) => [
      `  ${nameOf(endpoint)} (${endpoint.count}): ${
        endpoint.barred ?? (endpoint.count < FREQUENT ? "seen once" : "the model's choice")
      }`,
    ]);
  const denials = [...survey.denials].filter(([, count]) => count >= FREQUENT).sort((a, b) => b[1] - a[1])
    .map(([name, count]) => [`  ${redacted(name, NO_VAULT.scanner)} (${count})`]);
  return [
    ...section("Frequent writes stay with the judge. To allow one unjudged, move it under allow:", offers),
    ...section("Also left to the judge:", rest),
    ...section("Repeated denials to look at:", denials),
  ];
}
