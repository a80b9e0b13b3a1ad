import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { X509Certificate } from "node:crypto";
import net from "node:net";
import tls from "node:tls";
import { openAuditReader } from "../../src/audit/reader.ts";
import { openDatabase } from "../../src/db/database.ts";
import { isStrictVersion3 } from "../../src/db/server_certificate.ts";
import { readServerUrl } from "../../src/db/server_url.ts";
import { ids, logged, opening, stored } from "../audit/records.ts";
import { certificateFolder, server as serverFor } from "../ca/openssl.ts";
import { asVersion1 } from "../support/forgery.ts";
import { crabtrap, findProgram, run, tempFolder, testUnless, testWith } from "../support/command.ts";
import { listening, startRawOrigin } from "../support/origin.ts";
import { freshDatabase, MISSING_INITDB, MISSING_SERVER, PGBOUNCER, startPostgres } from "../support/postgres.ts";

const SECURED = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";

async function ours(databaseUrl) {
  try {
    await using database = await openDatabase({ home: "unused", databaseUrl });
    return (await database.sql.unsafe(SECURED))[0].ssl ? "tls" : "plain";
  } catch {
    return "refused";
  }
}

async function libpqs(url) {
  const { code, stdout } = await run(["psql", "-XAtwc", SECURED, url]);
  return code !== 0 ? "refused" : stdout.trim() === "t" ? "tls" : "plain";
}

const MISSING_TOOLS = MISSING_INITDB ?? ["psql", "openssl"].find((program) => !findProgram(program));

testUnless(MISSING_TOOLS, "a URL connects as it does for psql, whatever the server offers and admits", async (t) => {
  using folder = certificateFolder();
  using server = startPostgres();
  const [root, stranger] = [await folder.issue("Root"), await folder.issue("Stranger")];
  const middle = await folder.issue("Middle", { issuer: root });
  const named = await folder.issue("db", { issuer: middle, extensions: serverFor("DNS:localhost") });
  const client = await folder.issue("postgres", { issuer: root, extensions: ["extendedKeyUsage=clientAuth"] });
  const common = await folder.issue("localhost", {
    issuer: root,
    extensions: ["basicConstraints=CA:FALSE"],
    keyType: "rsa",
  });
  const own = await folder.issue("localhost", { extensions: ["basicConstraints=CA:TRUE"] });
  const expired = await folder.issue("localhost", {
    issuer: root,
    extensions: serverFor("DNS:localhost"),
    days: [-9, -1],
  });
  const setUp = (leaf, admitted = "host all all all trust") => ({
    "postgresql.auto.conf": leaf ? "ssl = on\nssl_ca_file = 'root.crt'" : "",
    "server.crt": (leaf?.cert ?? "") + (leaf === named ? middle.cert : ""),
    "server.key": leaf?.key ?? "",
    "root.crt": root.cert,
    "pg_hba.conf": `local all all trust\n${admitted}\n`,
  });
  const modes = ["", ...["disable", "allow", "prefer", "require"].map((mode) => `sslmode=${mode}`)];
  const checking = (...roots) =>
    roots.flatMap(({ caCert }) =>
      ["prefer", "require", "verify-ca", "verify-full"].map((mode) => `sslmode=${mode}&sslrootcert=${caCert}`)
    );
  const others = [
    "sslmode=verify-full",
    "sslmode=sometimes",
    "sslmode=require&keepalives=1&sslcompression=0&gssencmode=disable&connect_timeout=9&sslsni=0&application_name=a+b",
    `sslmode=verify-full&sslrootcert=${root.caCert}&host=localhost&hostaddr=127.0.0.1`,
    `sslmode=require&host=${server.socketFolder}`,
  ];
  const servers = [
    ["without TLS", setUp(undefined), [...modes, ...checking(root)]],
    ["with a chain", setUp(named), [...modes, ...checking(root, stranger), ...others]],
    ["that admits only TLS", setUp(named, "hostssl all all all trust"), modes],
    ["that admits no TLS", setUp(named, "hostnossl all all all trust"), modes],
    ["that wants a certificate", setUp(named, "hostssl all all all cert"), [
      "",
      `sslcert=${client.caCert}&sslkey=${client.caKey}`,
    ]],
    ["with only a common name", setUp(common), checking(root)],
    ["that signed for itself", setUp(own), [...modes, ...checking(own, root)]],
    ["whose certificate has expired", setUp(expired), ["sslmode=require", ...checking(root)]],
  ];
  const seen = new Set();

  for (const [name, files, queries] of servers) {
    await t.step(`a server ${name}`, async () => {
      server.restartWith(files);
      for (const query of queries) {
        for (const host of query.includes("verify") ? ["localhost", "127.0.0.1"] : ["localhost"]) {
          const url = `postgres://postgres@${host}:${server.port}/postgres?${query}`;
          const [got, wanted] = await Promise.all([ours(url), libpqs(url)]);
          assert.equal(got, wanted, url);
          seen.add(got);
        }
      }
    });
  }
  assert.equal(seen.size, 3);

  await t.step("the system's roots include --upstream-ca, and the variables count", async () => {
    server.restartWith(setUp(named, "hostssl all all all trust"));
    const audit = async (env) =>
      (await crabtrap(["audit", "--database-url", `postgres://postgres@localhost:${server.port}/postgres`], { env }))
        .code;
    assert.equal(await audit({ PGSSLROOTCERT: "system", CRABTRAP_UPSTREAM_CA: root.caCert }), 0);
    assert.equal(await audit({ PGSSLMODE: "require", PGSSLROOTCERT: stranger.caCert }), 2);
  });
});

testWith(["openssl"], "a database whose certificate is forged, or is not its own, gets no byte", async () => {
  using folder = certificateFolder();
  const extensions = serverFor("DNS:localhost");
  // It has the real CA's name and a key of its own. The runtime's `ca` option accepts its v1 certificates.
  const [real, forger] = [await folder.issue("Real CA"), await folder.issue("Real CA")];
  const [honest, forged] = await Promise.all(
    [real, forger].map((issuer) => folder.issue("localhost", { issuer, extensions })),
  );
  const forgedCa = await folder.issue("Middle", { issuer: forger });
  const underForgedCa = await folder.issue("localhost", { issuer: forgedCa, extensions });
  const underLeaf = await folder.issue("localhost", { issuer: honest, extensions });
  const leaves = [
    honest,
    forged,
    { ...forged, cert: asVersion1(forged, forger) },
    { ...underForgedCa, cert: underForgedCa.cert + asVersion1(forgedCa, forger) },
    { ...underLeaf, cert: underLeaf.cert + honest.cert },
    // A copy of a real v1 certificate, without its key.
    { key: forged.key, cert: asVersion1(honest, real) },
  ];

  for (const leaf of leaves) {
    const received = [];
    const accept = (socket) =>
      socket.on("error", () => {}).once("data", (data) => (received.push(data), socket.end("E\0\0\0\x0aMno\0\0\0")));
    await using secure = await listening(tls.createServer({ cert: leaf.cert, key: leaf.key }, accept));
    await using front = await startRawOrigin((socket) =>
      socket.once("data", () => {
        socket.write("S");
        socket.pipe(net.connect(secure.port, "127.0.0.1").on("error", () => {})).pipe(socket);
      })
    );
    for (const mode of ["require", "verify-ca", "verify-full"]) {
      const databaseUrl = `postgres://me@${front.authority}/db?sslmode=${mode}&sslrootcert=${real.caCert}`;
      await assert.rejects(
        openDatabase({ home: "unused", databaseUrl }),
        leaf === honest ? /: no\.$/ : /its certificate/,
      );
    }
    assert.equal(received.length, leaf === honest ? 3 : 0);
  }

  const { raw } = new X509Certificate(honest.cert);
  const spoiled = [
    Buffer.concat([raw, Buffer.alloc(2)]),
    Buffer.concat([Buffer.from([0x30, 0x83, 0]), raw.subarray(2)]),
  ];
  assert.deepEqual(await Promise.all([raw, ...spoiled].map(isStrictVersion3)), [true, false, false]);
});

Deno.test("an option that would be dropped is refused, and release 0.1's ssl=true still verifies", () => {
  const read = (query) => readServerUrl(`postgres://db/audit?${query}`, () => undefined);
  for (
    const query of [
      "sslcrl=a.crl",
      "gssencmode=require",
      "sslrootcert=/missing",
      "sslrootcert=system&sslmode=require",
      "sslnegotiation=direct",
    ]
  ) {
    assert.throws(() => read(query), RegExp(query.split("=")[0]));
  }
  assert.partialDeepStrictEqual(read("ssl=true"), { tls: "always", checksName: true });
  assert.equal(new URL(read("password=a+b%26").forDriver).searchParams.get("password"), "a+b&");
});

testUnless(
  MISSING_SERVER ?? (PGBOUNCER ? undefined : "pgbouncer"),
  "the log works through PgBouncer with no setting",
  async () => {
    await using database = await freshDatabase("", true);
    using home = tempFolder();
    const location = { home: home.path, databaseUrl: database.url };
    await using reader = await openAuditReader(location, assert.fail);
    await Promise.all([1, 2, 3].map(() => reader.sql`select pg_sleep(0.05)`));
    const records = [];
    for (let round = 0; round < 5; round++) {
      records.push(...await logged(location, [opening()]));
      await reader.load();
      assert.deepEqual(ids(await stored(reader)), ids(records));
    }
  },
);
