import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { UserError } from "../../src/errors.ts";
import { agentVariables, isWithheld } from "../../src/sandbox/environment.ts";
import { javaOptions } from "../../src/sandbox/java.ts";
import { readNoProxy } from "../../src/sandbox/no_proxy.ts";
import { testAuthority } from "../support/certificates.ts";
import { crabtrap, run, tempFolder, testWith } from "../support/command.ts";

const PROXY = "http://bot:the-token@127.0.0.1:9";
const names = (text) => text.split(/\s+/);
const countOf = (path) => readFileSync(path, "utf8").match(/BEGIN CERTIFICATE/g).length;

Deno.test("each variable names the proxy, our CA alone, or our CA with the system's roots", () => {
  using folder = tempFolder();
  const { certPem } = testAuthority();

  const variables = agentVariables(PROXY, certPem, folder.path, []);

  for (const name of names("http_proxy https_proxy HTTP_PROXY HTTPS_PROXY")) assert.equal(variables[name], PROXY);
  for (const name of names("NODE_EXTRA_CA_CERTS DENO_CERT")) {
    assert.equal(readFileSync(variables[name], "utf8"), certPem);
  }
  const replacing = names(
    `npm_config_cafile SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT GIT_SSL_CAINFO CARGO_HTTP_CAINFO
    AWS_CA_BUNDLE GRPC_DEFAULT_SSL_ROOTS_FILE_PATH CODEX_CA_CERTIFICATE`,
  );
  for (const name of replacing) {
    assert.ok(readFileSync(variables[name], "utf8").includes(certPem) && countOf(variables[name]) > 1, name);
  }
  assert.deepEqual([variables.NODE_USE_ENV_PROXY, variables.no_proxy], ["1", undefined]);
  assert.doesNotMatch(variables.JAVA_TOOL_OPTIONS, /the-token/);
});

Deno.test("every inherited way round the proxy is withheld", () => {
  const ways = names(`no_proxy NO_PROXY all_proxy ALL_PROXY npm_config_proxy NPM_CONFIG_HTTPS_PROXY npm_config_noproxy
    CARGO_HTTP_PROXY PIP_PROXY grpc_proxy no_grpc_proxy`);

  assert.deepEqual([...ways, "GOPROXY", "PATH"].filter(isWithheld), ways);
});

Deno.test("--no-proxy is respelt for clients, or refused", async () => {
  const { stdout } = await crabtrap([
    "env",
    "--ca-cert",
    testAuthority().certPath,
    "--no-proxy",
    "[::1], *.a.test,localhost:3000,",
  ]);
  const shell = await run(["sh", "-c", `${stdout}\necho $no_proxy $NO_PROXY`]);

  assert.equal(shell.stdout, "::1,.a.test,localhost:3000 ::1,.a.test,localhost:3000\n");
  for (const entry of ["*", "[::1]:80", "http://a.test", "fd00::/8"]) {
    assert.throws(() => readNoProxy(entry), UserError);
  }
});

Deno.test("Java keeps its inherited options, except those about proxies and trust", () => {
  const optionsAfter = (inherited) =>
    javaOptions(new URL(PROXY), "/a b/store", ["::1", ".a.test", "b.test:80"], inherited);

  const options = optionsAfter("-DsocksProxyHost=old -Xmx1g -Dhttps.proxyPassword='old one'");

  assert.match(options, /^-Xmx1g .* -Dhttp\.nonProxyHosts=\[::1\]\|\*\.a\.test /);
  assert.doesNotMatch(options, /old|one/);
  assert.equal(optionsAfter(options), options);
});

testWith(["keytool"], "keytool reads every root from the Java trust store", async () => {
  using folder = tempFolder();
  const { SSL_CERT_FILE } = agentVariables(PROXY, testAuthority().certPem, folder.path, []);

  const { stdout } = await run([
    "keytool",
    "-list",
    "-storepass",
    "changeit",
    "-keystore",
    `${folder.path}/trust-bundle.jks`,
  ]);

  assert.equal(stdout.match(/trustedCertEntry/g).length, countOf(SSL_CERT_FILE));
});
