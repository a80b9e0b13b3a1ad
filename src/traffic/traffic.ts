/** Past requests, from the audit log or from a traffic file, for `stats`, `eval` and `build-policy` alike. */
import type { Location } from "../db/location.ts";
import { UserError } from "../errors.ts";
import { filePages, jobIn, type TrafficRecord } from "./file.ts";
import type { Filter } from "./filter.ts";
import type { Traffic } from "./source.ts";

export type { Traffic, TrafficRecord };

export async function openTraffic(
  source: Location & { from?: string },
  filter: Filter,
  warn: (text: string) => void,
): Promise<Traffic> {
  if (source.from !== undefined) return fileTraffic(source.from, { ...filter, job: await jobIn(source.from, filter) });
  // A file needs no database, nor the time to load its driver.
  const [{ openAuditReader }, { loggedTraffic }] = await Promise.all([
    import("../audit/reader.ts"),
    import("./log.ts"),
  ]);
  const reader = await openAuditReader(source, warn);
  return { ...loggedTraffic(reader.sql, filter), [Symbol.asyncDispose]: () => reader[Symbol.asyncDispose]() };
}

function fileTraffic(path: string, filter: Filter): Traffic {
  let survey: Promise<{ count: number; agents: Set<string> }> | undefined;
  const surveyed = () =>
    survey ??= (async () => {
      const found = { count: 0, agents: new Set<string>() };
      for await (const page of filePages(path, filter)) {
        found.count += page.length;
        for (const { agent } of page) if (agent !== undefined) found.agents.add(agent);
      }
      return found;
    })();
  return {
    pages: () => filePages(path, filter),
    count: async () => (await surveyed()).count,
    agents: async () => [...(await surveyed()).agents].sort(),
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}

/** The one agent that the traffic names, if it names any. */
export async function soleAgent(traffic: Traffic): Promise<string | undefined> {
  const agents = await traffic.agents();
  if (agents.length > 1) {
    throw new UserError(`The traffic is of several agents. Choose one with --agent: ${agents.join(", ")}`);
  }
  return agents[0];
}
