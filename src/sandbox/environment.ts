/** The variables that send an agent's clients through the proxy, and make them trust it. */
import { resolve } from "node:path";
import { writeWhole } from "../files.ts";
import { javaOptions, withoutProxyOptions } from "./java.ts";
import { BRIDGE_PORT } from "./link.ts";
import { TRUST_FILES, trustFiles } from "./trust.ts";
import { OWN_FOLDER } from "./view.ts";

const PROXY = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"];
const NO_PROXY = ["no_proxy", "NO_PROXY"];
const ADDING_ROOTS = ["NODE_EXTRA_CA_CERTS", "DENO_CERT"];
/** For clients that come with roots of their own. */
const REPLACING_OWN_ROOTS = [
  "SSL_CERT_FILE",
  "NIX_SSL_CERT_FILE",
  "REQUESTS_CA_BUNDLE",
  "HTTPLIB2_CA_CERTS",
  "AWS_CA_BUNDLE",
  "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
  // conda's git has its own.
  "GIT_SSL_CAINFO",
  // A company's npmrc often has a `cafile`, and npm then ignores the roots that Node was given.
  "npm_config_cafile",
];
/** In the sandbox, these clients find our CA in the system's store or through a variable above. */
const REPLACING_SYSTEM_ROOTS = ["CURL_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO", "CODEX_CA_CERTIFICATE"];
const NEEDLESS_IN_SANDBOX = [...REPLACING_SYSTEM_ROOTS, "NODE_USE_ENV_PROXY", "JAVA_TOOL_OPTIONS"];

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
  const bundle = resolve(folder, TRUST_FILES.bundle);
  const wgetrc = resolve(folder, "trust-wgetrc");
  for (const [name, content] of trustFiles(caPem)) writeWhole(resolve(folder, name), content);
  writeWhole(wgetrc, `ca_certificate = ${bundle}\n`);
  const javaStore = resolve(folder, TRUST_FILES.java);
  return {
    ...commonVariables(proxyUrl, folder, direct),
    ...Object.fromEntries(REPLACING_SYSTEM_ROOTS.map((name) => [name, bundle])),
    // Without it, Node's `fetch` goes direct and says nothing.
    NODE_USE_ENV_PROXY: "1",
    // Built on GnuTLS, as on Debian, wget reads no trust variable.
    SYSTEM_WGETRC: wgetrc,
    JAVA_TOOL_OPTIONS: javaOptions(new URL(proxyUrl), javaStore, direct, inherited.JAVA_TOOL_OPTIONS),
  };
}

/** All the variables of an isolated command. It needs fewer, since direct connections are caught. */
export function sandboxVariables(inherited: Record<string, string>, direct: string[]): Record<string, string> {
  const java = withoutProxyOptions(inherited.JAVA_TOOL_OPTIONS ?? "");
  return {
    ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !NEEDLESS_IN_SANDBOX.includes(name))),
    ...java && { JAVA_TOOL_OPTIONS: java },
    ...commonVariables(`http://127.0.0.1:${BRIDGE_PORT}`, OWN_FOLDER, direct),
  };
}

function commonVariables(proxyUrl: string, folder: string, direct: string[]): Record<string, string> {
  return Object.fromEntries([
    ...PROXY.map((name) => [name, proxyUrl]),
    ...direct.length > 0 ? NO_PROXY.map((name) => [name, direct.join(",")]) : [],
    ...ADDING_ROOTS.map((name) => [name, resolve(folder, TRUST_FILES.ca)]),
    ...REPLACING_OWN_ROOTS.map((name) => [name, resolve(folder, TRUST_FILES.bundle)]),
  ]);
}

export function withLogin(proxy: URL, agent: string, token: string): string {
  return `${proxy.protocol}//${encodeURIComponent(agent)}:${encodeURIComponent(token)}@${proxy.host}`;
}
