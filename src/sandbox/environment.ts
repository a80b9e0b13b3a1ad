/** The variables that send an agent's clients through the proxy, and make them trust it. */
import { join } from "node:path";
import tls from "node:tls";

const PROXY = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"];
const ADDING_ROOTS = ["NODE_EXTRA_CA_CERTS", "DENO_CERT"];
const REPLACING_ROOTS = [
  "SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "GIT_SSL_CAINFO",
  "CARGO_HTTP_CAINFO",
  "AWS_CA_BUNDLE",
  "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
  "CODEX_CA_CERTIFICATE",
];

/** Inherited variables that an agent must not get: each is a way round the proxy, or a setting or key of ours. */
const WITHHELD = /^(?:(?:no|all)_proxy|npm_config_(?:https?_proxy|proxy|noproxy)|cargo_http_proxy|crabtrap_.*)$/i;

export function isWithheld(name: string): boolean {
  return WITHHELD.test(name);
}

/** Writes the trust files into `folder`, and returns the variables. */
export function agentVariables(proxyUrl: string, caPem: string, folder: string): Record<string, string> {
  const ca = join(folder, "trust-ca.pem");
  const bundle = join(folder, "trust-bundle.pem");
  const system = tls.getCACertificates("system");
  publish(ca, caPem);
  publish(bundle, [caPem, ...system.length > 0 ? system : tls.rootCertificates].join("\n"));
  return Object.fromEntries([
    ...PROXY.map((name) => [name, proxyUrl]),
    // Without it, Node's `fetch` goes direct and says nothing.
    ["NODE_USE_ENV_PROXY", "1"],
    ...ADDING_ROOTS.map((name) => [name, ca]),
    ...REPLACING_ROOTS.map((name) => [name, bundle]),
  ]);
}

/** By renaming, since a running agent may be reading the file. */
function publish(path: string, text: string): void {
  Deno.writeTextFileSync(`${path}.${Deno.pid}`, text);
  Deno.renameSync(`${path}.${Deno.pid}`, path);
}

export function withLogin(proxy: URL, agent: string, token: string): string {
  return `${proxy.protocol}//${encodeURIComponent(agent)}:${encodeURIComponent(token)}@${proxy.host}`;
}
