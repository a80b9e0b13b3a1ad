/** The variables that send an agent's clients through the proxy, and make them trust it. */
import { resolve } from "node:path";
import tls from "node:tls";
import { writeWhole } from "../files.ts";
import { javaOptions, trustStore } from "./java.ts";

const PROXY = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"];
const NO_PROXY = ["no_proxy", "NO_PROXY"];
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
  // A company's npmrc often has a `cafile`, and npm then ignores the roots that Node was given.
  "npm_config_cafile",
];

/** Inherited variables that an agent must not get: each is a way round the proxy, or a setting or key of ours. */
const WITHHELD =
  /^(?:(?:no|all|pip|grpc|no_grpc)_proxy|npm_config_(?:https?_proxy|proxy|noproxy|cafile)|cargo_http_proxy|crabtrap_.*)$/i;

export function isWithheld(name: string): boolean {
  return WITHHELD.test(name);
}

/** Writes the trust files into `folder`, and returns the variables. Clients reach the `direct` hosts by themselves. */
export function agentVariables(
  proxyUrl: string,
  caPem: string,
  folder: string,
  direct: string[],
  inherited: Record<string, string> = Deno.env.toObject(),
): Record<string, string> {
  const ca = resolve(folder, "trust-ca.pem");
  const bundle = resolve(folder, "trust-bundle.pem");
  const store = resolve(folder, "trust-bundle.jks");
  const wgetrc = resolve(folder, "trust-wgetrc");
  const system = tls.getCACertificates("system");
  const roots = [caPem, ...system.length > 0 ? system : tls.rootCertificates].join("\n");
  writeWhole(ca, caPem);
  writeWhole(bundle, roots);
  writeWhole(store, trustStore(roots));
  writeWhole(wgetrc, `ca_certificate = ${bundle}\n`);
  return Object.fromEntries([
    ...PROXY.map((name) => [name, proxyUrl]),
    ...direct.length > 0 ? NO_PROXY.map((name) => [name, direct.join(",")]) : [],
    // Without it, Node's `fetch` goes direct and says nothing.
    ["NODE_USE_ENV_PROXY", "1"],
    ...ADDING_ROOTS.map((name) => [name, ca]),
    ...REPLACING_ROOTS.map((name) => [name, bundle]),
    // Built on GnuTLS, as on Debian, wget reads no trust variable.
    ["SYSTEM_WGETRC", wgetrc],
    ["JAVA_TOOL_OPTIONS", javaOptions(new URL(proxyUrl), store, direct, inherited.JAVA_TOOL_OPTIONS)],
  ]);
}

export function withLogin(proxy: URL, agent: string, token: string): string {
  return `${proxy.protocol}//${encodeURIComponent(agent)}:${encodeURIComponent(token)}@${proxy.host}`;
}
