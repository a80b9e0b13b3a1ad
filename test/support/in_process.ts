import { connect } from "node:net";
import { Agents } from "../../src/pipeline/agents.ts";
import { Approvals } from "../../src/pipeline/approvals.ts";
import { Meter } from "../../src/pipeline/meter.ts";
import { ProxyServer } from "../../src/server/server.ts";
import { RateLimit } from "../../src/rate_limit.ts";
import { Dialler } from "../../src/upstream/dial.ts";
import { Upstream } from "../../src/upstream/upstream.ts";
import { testAuthority } from "./certificates.ts";
import { RawClient } from "./client.ts";
import { policyOf } from "./policy.ts";

/**
 * A proxy in this process, on a network of the test's making: `names` is all that DNS knows, and whatever address is
 * dialled, the connection goes to loopback, at `route(address, port)`.
 */
export async function startInProcess(policies, { names = {}, route = (_, port) => port, ...more } = {}) {
  const seen = { queries: [], dialled: [], records: [], warnings: [] };
  const network = {
    resolve(host) {
      seen.queries.push(host);
      return names[host]
        ? Promise.resolve(names[host])
        : Promise.reject(Object.assign(new Error(), { code: "ENOTFOUND" }));
    },
    connect(address, port) {
      seen.dialled.push(address);
      return connect({ host: "127.0.0.1", port: route(address, port), allowHalfOpen: true });
    },
  };
  const agentsOf = (contents) => new Agents([contents].flat().map(policyOf), false, new Uint8Array(32));
  const services = {
    agents: agentsOf(policies),
    upstream: new Upstream(new Dialler(network)),
    approvals: new Approvals({ key: new Uint8Array(32), mayHaveAppeals: () => false }),
    counters: new RateLimit(),
    meter: new Meter(),
    log: {
      begin: (opening) => seen.records.push({ ...opening }),
      finish: (id, outcome) => Object.assign(seen.records.findLast((record) => record.id === id), outcome),
    },
    warn: (text) => seen.warnings.push(text),
    ...more,
  };
  const server = new ProxyServer(services, testAuthority());
  const port = await server.listen({ host: "127.0.0.1", port: 0 });
  return {
    ...seen,
    port,
    connect: () => RawClient.connect(port),
    reload: (contents) => server.reload(agentsOf(contents)),
    [Symbol.asyncDispose]: () => server.close(0),
  };
}
