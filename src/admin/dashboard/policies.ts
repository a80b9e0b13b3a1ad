/** The loaded policies. The files on disk are the source of truth, so nothing is edited here. */
import type { Stats } from "../../traffic/stats.ts";
import { address, type Agent, get, loadedAgents, send, type Visit } from "./api.ts";
import { type Child, fill, h } from "./dom.ts";
import { choice, filters, PERIODS } from "./filters.ts";
import { count, moment } from "./format.ts";
import { badge, button, card, code, grid, heading, link, muted, table } from "./parts.ts";
import { may } from "./person.ts";

export async function policies({ query, signal }: Visit): Promise<Child> {
  const [agents, stats] = await Promise.all([loadedAgents(signal), get<Stats>("/api/stats", query, signal)]);
  const list = h("div", {}, agents.map((agent) => policy(agent, stats)));
  const state = h("span", { class: "muted", role: "status" });
  const reload = button("Reload from disk", async () => {
    fill(state);
    const { agents } = await send<{ agents: Agent[] }>("POST", "/api/reload");
    fill(list, agents.map((agent) => policy(agent, stats)));
    fill(state, `Reloaded at ${moment(Date.now()).slice(11)} UTC`);
  });
  return [
    heading(
      "Policies",
      state,
      filters("#/policies", choice("since", "Period", PERIODS, query)),
      may("admin") && reload,
    ),
    list,
  ];
}

function policy({ agent, file, mode, hash, text, rules }: Agent, stats: Stats): Child {
  const hits = new Map(stats.agents.find((each) => each.agent === agent)?.rules.map(({ rule, hits }) => [rule, hits]));
  return [
    h("h2", {}, agent, badge(mode), may("admin") && link(address("#/evals", { agent }), "Try a change")),
    grid(
      card(
        "Rules",
        table(
          [
            ["Action", (rule) => badge(rule.action)],
            ["Rule", (rule) => rule.name, "wide mono"],
            ["Hits", (rule) => hits.has(rule.name) ? count(hits.get(rule.name)!) : muted("none"), "number"],
          ],
          rules,
          "This policy has no rules. Draft some from its traffic with crabtrap build-policy.",
        ),
      ),
      card([file, muted(hash.slice(0, 12))], code(text)),
    ),
  ];
}
