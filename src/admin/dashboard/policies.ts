/** The loaded policies. The files on disk are the source of truth, so nothing is edited here. */
import { useState } from "preact/hooks";
import type { Stats } from "../../traffic/stats.ts";
import type { LoadedAgent } from "../backend.ts";
import { address, loadedAgents, type Query, send, type Visit } from "./api.ts";
import { type Child, component, h } from "./dom.ts";
import { choice, filters, PERIODS } from "./filters.ts";
import { clock } from "./format.ts";
import { useLoad } from "./hooks.ts";
import { useStats } from "./overview.ts";
import {
  badge,
  button,
  card,
  code,
  command,
  counted,
  empty,
  grid,
  heading,
  link,
  muted,
  needs,
  shown,
} from "./parts.ts";
import { may, mayAll } from "./state.ts";
import { table } from "./table.ts";

export const policies = component(({ query }: Visit): Child => {
  const [agents, counts] = [useLoad("policies", loadedAgents), useStats(query)];
  const [reloaded, setReloaded] = useState<number>();
  async function reload(): Promise<void> {
    setReloaded(undefined);
    await send("POST", "/api/reload");
    for (const { reload } of [agents, counts]) reload();
    setReloaded(Date.now());
  }
  return [
    heading(
      "Policies",
      h("span", { class: "muted", role: "status" }, reloaded && `Reloaded at ${clock(reloaded)} UTC`),
      filters("#/policies", query, choice("since", "Period", PERIODS, query)),
      mayAll() ? button("Reload from disk", reload) : needs("an admin of all agents", "reload"),
    ),
    shown(
      agents,
      (agents) =>
        agents.length === 0
          ? empty(
            "No policy is loaded, since no agent is running. Start one with ",
            command("crabtrap run -- COMMAND"),
            ".",
          )
          : shown(counts, ({ stats, scope }) => agents.map((agent) => policy(agent, stats, scope))),
    ),
  ];
});

function policy({ agent, file, mode, hash, text, rules }: LoadedAgent, stats: Stats, scope: Query): Child {
  const counts = stats.agents.find((each) => each.agent === agent)?.rules ?? [];
  function hits({ name, action }: LoadedAgent["rules"][number]): Child {
    const found = counts.find((each) => each.rule === name && (each.action ?? action) === action);
    return found ? counted(found.hits, { ...scope, agent, rule: name, rule_action: found.action }) : muted("none");
  }
  // Rules of one action and name share their hits, so they share a row.
  const named = [...new Map(rules.map((rule) => [`${rule.action} ${rule.name}`, rule])).values()];
  return [
    h("h2", {}, agent, badge(mode), may("admin") && link(address("#/evals", { agent }), "Try a change")),
    grid(
      card(
        "Rules",
        table(
          [
            ["Action", ({ action }) => badge(action)],
            ["Rule", ({ name, source }) => [name, source && source !== file && muted(` from ${source}`)], "wide mono"],
            ["Hits", hits, "number"],
          ],
          named,
          "This policy has no rules. Draft some from its traffic with crabtrap build-policy.",
        ),
      ),
      card([file, muted(hash.slice(0, 12))], code(text)),
    ),
  ];
}
