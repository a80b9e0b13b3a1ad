import { connect } from "node:net";
import { startProxy } from "../../src/app/proxy.ts";
import { testAuthority } from "./certificates.ts";
import { RawClient } from "./client.ts";
import { tempFolder } from "./command.ts";
import { policyOf } from "./policy.ts";

/**
 * The proxy as `serve` assembles it, in this process, on a network of the test's making: `names` is all that DNS knows, and whatever address is
 * dialled, the connection goes to loopback, at `route(address, port)`. Other options replace its services.
 */
export async function startInProcess(policies, { names = {}, route = (_, port) => port, ...scripted } = {}) {
  const seen = { queries: [], dialled: [], records: [], warnings: [] };
  const network = {
    async resolve(host) {
      seen.queries.push(host);
      return await names[host] ?? Promise.reject(Object.assign(new Error(), { code: "ENOTFOUND" }));
    },
    connect(address, port) {
      seen.dialled.push(address);
      return connect({ host: "127.0.0.1", port: route(address, port), allowHalfOpen: true });
    },
  };
  const journal = {
    begin: (opening) => seen.records.push({ ...opening }),
    finish: (id, outcome) => Object.assign(seen.records.findLast((record) => record.id === id), outcome),
  };
  const home = tempFolder();
  const { certPath: caCert, keyPath: caKey } = testAuthority();
  const proxy = await startProxy({ home: home.path, caCert, caKey }, {
    loadPolicies: () => [policies].flat().map(policyOf),
    listen: { host: "127.0.0.1", port: 0 },
    notice() {},
    network,
    scripted: { journal, warn: (text) => seen.warnings.push(text), ...scripted },
  });
  let stopped;
  return {
    ...seen,
    port: proxy.port,
    services: proxy.server.services,
    placeholders: () => proxy.placeholders(proxy.server.services.agents.policies[0]),
    connect: () => RawClient.connect(proxy.port),
    reload(contents) {
      policies = contents;
      return proxy.reload();
    },
    [Symbol.asyncDispose]: () => stopped ??= proxy.stop(0).then(() => home[Symbol.dispose]()),
  };
}
