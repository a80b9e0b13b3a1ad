import assert from "node:assert/strict";
import { sign, X509Certificate } from "node:crypto";
import tls from "node:tls";
import * as der from "../../src/ca/der.ts";
import { certificatePem } from "../../src/ca/x509.ts";
import { certificateFolder, openssl, server } from "../ca/openssl.ts";
import { testAuthority } from "../support/certificates.ts";
import { head } from "../support/client.ts";
import { crabtrap, run, testUnless, testWith } from "../support/command.ts";
import { listening, startOrigin } from "../support/origin.ts";
import { allowing, startProxy } from "../support/proxy.ts";

const LOCALHOST = server("DNS:localhost");

/** The chain that the proxy presents for a target, as OpenSSL receives it. No request is sent. */
async function presentedChain(proxy, target, ...flags) {
  const shown = await openssl([
    "s_client",
    "-proxy",
    `127.0.0.1:${proxy.port}`,
    "-connect",
    target,
    "-showcerts",
    ...flags,
  ]);
  return shown.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n/g).join("");
}

testWith(
  ["openssl"],
  "a name of 75 characters gets a leaf that is strictly valid, an hour ago and for 30 days",
  async () => {
    using folder = certificateFolder();
    const host = `${"a".repeat(63)}.a.localhost`;
    await using proxy = await startProxy({});

    const chain = await presentedChain(proxy, `${host}:1`);

    for (const hours of [-1, 29 * 24]) {
      const then = String(Math.floor(Date.now() / 1000) + hours * 3600);
      await folder.verifyStrictly(chain, proxy.caPem, "-verify_hostname", host, "-attime", then);
    }
    assert.doesNotMatch(new X509Certificate(chain).subject, /CN=.{65}/);
  },
);

testWith(["python3"], "Python accepts a leaf under the strict checks that are its default from 3.13", async () => {
  await using origin = await startOrigin();
  await using proxy = await startProxy(allowing(origin));
  const script = `
import http.client, ssl, sys
context = ssl.create_default_context(cafile=sys.argv[1])
context.verify_flags |= ssl.VERIFY_X509_STRICT
connection = http.client.HTTPSConnection("127.0.0.1", ${proxy.port}, context=context)
connection.set_tunnel("localhost", ${origin.port})
connection.request("GET", "/")
print(connection.getresponse().read().decode())`;

  const { stdout, stderr } = await run(["python3", "-c", script, proxy.caPath]);

  assert.equal(stdout, "hello\n", stderr);
});

function cannotListenOn(hostname) {
  try {
    Deno.listen({ hostname, port: 0 }).close();
  } catch {
    return `${hostname} on loopback`;
  }
}

for (const host of ["127.0.0.1", "::1"]) {
  testUnless(cannotListenOn(host), `an origin at ${host}, for which no name is sent, works`, async () => {
    await using origin = await startOrigin({ host });
    await using proxy = await startProxy(allowing(origin));
    using client = await proxy.tunnel(origin);

    const response = await client.ask(head("GET /", `Host: ${origin.authority}`));

    assert.equal(response.body, "hello");
  });
}

testWith(
  ["openssl"],
  "serve refuses an expired CA, and a key that is not the certificate's, with the mend",
  async () => {
    using folder = certificateFolder();
    const [good, expired] = [await folder.issue("Good"), await folder.issue("Old", { days: [-90, -1] })];
    const serve = ["serve", "--policy", folder.write("agent.yaml", {}), "--listen", "127.0.0.1:0"];
    folder.write("home/ca.pem", expired.cert);
    folder.write("home/ca-key.pem", expired.key);

    for (
      const [flags, message] of [
        [[], /^.* expired on .*ca init --force.*\n$/],
        [["--ca-cert", expired.caCert, "--ca-key", expired.caKey], /^.* expired on .*--ca-cert.*\n$/],
        [["--ca-cert", good.caCert, "--ca-key", expired.caKey], /^.* is not the key of .*--ca-key.*\n$/],
      ]
    ) {
      const { code, stderr } = await crabtrap([...serve, ...flags], { home: folder.home });

      assert.equal(code, 2);
      assert.match(stderr, message);
    }
  },
);

for (const keyType of ["rsa", "p384"]) {
  testWith(
    ["openssl", "curl"],
    `a company's ${keyType} intermediate serves clients that trust only its root`,
    async () => {
      using folder = certificateFolder();
      const root = await folder.issue("Acme Root");
      const { caCert, caKey } = await folder.issue("Acme Agents", { issuer: root, keyType });
      await using origin = await startOrigin();
      await using proxy = await startProxy(allowing(origin), { args: ["--ca-cert", caCert, "--ca-key", caKey] });

      const { stdout, stderr } = await run(["curl", "-qsS", "--proxy", proxy.url, "--cacert", root.caCert, origin.url]);

      assert.equal(stdout, "hello", stderr);
      await folder.verifyStrictly(await presentedChain(proxy, origin.authority), root.cert);
    },
  );
}

/** The same certificate as X.509 v1, which has neither a version nor extensions. */
function asVersion1({ cert }, issuer) {
  const [body, algorithm] = der.partsOf(der.decode(new X509Certificate(cert).raw));
  const bare = der.sequence(...der.partsOf(body).slice(1, -1));
  const signature = sign("sha256", der.encode(bare), issuer.key);
  return certificatePem(der.encode(der.sequence(bare, algorithm, der.bits(signature))));
}

/** A TLS origin that answers whatever comes, and keeps it in `received`. */
async function startEagerOrigin({ cert, key }) {
  const received = [];
  const accept = (socket) =>
    socket.on("error", () => {}).once("data", (bytes) => {
      received.push(String(bytes));
      socket.end("HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
    });
  return { ...await listening(tls.createServer({ cert, key, noDelay: true }, accept), { scheme: "https" }), received };
}

testWith(["openssl"], "an origin whose certificate is bad or forged gets no byte, and the 502 says why", async (t) => {
  using folder = certificateFolder();
  const leafOf = (issuer, options = {}) => folder.issue("localhost", { issuer, extensions: LOCALHOST, ...options });
  const real = await folder.issue("Real CA");
  // It has the real CA's name and a key of its own. The runtime's `ca` option accepts its v1 certificates.
  const forger = await folder.issue("Real CA");
  const forgedLeaf = await leafOf(forger);
  const forgedCa = await folder.issue("Forged Intermediate", { issuer: forger });
  const underForgedCa = await leafOf(forgedCa);
  const cases = [
    ["an unknown CA", await leafOf(await folder.issue("Stranger")), /unknown CA/],
    ["a self-signed certificate", await leafOf(undefined), /unknown CA/],
    ["the wrong name", await leafOf(real, { extensions: server("DNS:other.example") }), /another name/],
    ["an expired certificate", await leafOf(real, { days: [-30, -1] }), /expired/],
    ["a forged leaf", forgedLeaf, /certificate/],
    ["a forged v1 leaf", { ...forgedLeaf, cert: asVersion1(forgedLeaf, forger) }, /certificate/],
    [
      "a forged v1 intermediate",
      { ...underForgedCa, cert: underForgedCa.cert + asVersion1(forgedCa, forger) },
      /certificate/,
    ],
  ];
  await using stack = new AsyncDisposableStack();
  const origins = await Promise.all(cases.map(async ([, leaf]) => stack.use(await startEagerOrigin(leaf))));
  await using honest = await startEagerOrigin(await leafOf(real));
  await using proxy = await startProxy(allowing(honest, ...origins), { args: ["--upstream-ca", real.caCert] });
  assert.equal((await proxy.fetch(honest.url)).status, 200);
  assert.equal(honest.received.length, 1);

  for (const [index, [name, , cause]] of cases.entries()) {
    await t.step(name, async () => {
      const response = await proxy.fetch(origins[index].url, { method: "POST", body: "private" });

      assert.equal(response.status, 502);
      assert.match(response.text, cause);
      assert.deepEqual(origins[index].received, []);
    });
  }
});

const DISTRUSTFUL_CLIENTS = {
  curl: (proxy, origin) => ["-qsS", "--proxy", proxy.url, "--cacert", testAuthority().certPath, origin.url],
  python3: (proxy, origin) => [
    "-c",
    `import http.client as h; c = h.HTTPSConnection("127.0.0.1", ${proxy.port}); ` +
    `c.set_tunnel("localhost", ${origin.port}); c.request("GET", "/")`,
  ],
};

for (const [program, argsFor] of Object.entries(DISTRUSTFUL_CLIENTS)) {
  testWith([program], `when ${program} does not trust our CA, one log line says so and how to mend it`, async () => {
    await using origin = await startOrigin();
    await using proxy = await startProxy(allowing(origin));

    for (let attempt = 0; attempt < 3; attempt++) {
      assert.match((await run([program, ...argsFor(proxy, origin)])).stderr, /certificate/);
    }

    const lines = (await proxy.stop()).stderr.split("\n").filter((line) => line.includes("trust our CA"));
    assert.equal(lines.length, 1);
    assert.ok(lines[0].includes(proxy.caPath) && lines[0].includes("crabtrap run"));
    assert.deepEqual(origin.sockets, []);
  });
}
