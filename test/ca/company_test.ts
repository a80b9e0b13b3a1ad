import assert from "node:assert/strict";
import { join } from "node:path";
import { openAuthority } from "../../src/ca/authority.ts";
import { UserError } from "../../src/errors.ts";
import { testWith } from "../support/command.ts";
import { certificateFolder, openssl, server } from "./openssl.ts";

const test = (name, body) =>
  testWith(["openssl"], name, async () => {
    using folder = certificateFolder();
    await body(folder, ({ caCert, caKey }) => openAuthority({ home: folder.home, caCert, caKey }));
  });

for (const keyType of ["rsa", "p256", "p384", "p521"]) {
  test(
    `a company's ${keyType} CA signs leaves, and derives the same keys from either form of its key`,
    async (folder, open) => {
      const ca = await folder.issue("Société Ācme", { keyType });
      const traditional = folder.write("old.pem", await openssl(["pkey", "-traditional", "-in", ca.caKey]));

      const [one, other] = [await open(ca), await open({ ...ca, caKey: traditional })];

      await folder.verifyStrictly(one.mint("api.example.com").cert, ca.cert);
      await folder.verifyStrictly(other.mint("api.example.com").cert, ca.cert);
      assert.equal(one.certPath, ca.caCert);
      assert.deepEqual(one.deriveKey("digest"), other.deriveKey("digest"));
    },
  );
}

test(
  "leaves of an intermediate carry the chain to the root, in whatever order the file has it",
  async (folder, open) => {
    const root = await folder.issue("Root", { keyType: "rsa" });
    const upper = await folder.issue("Upper", { issuer: root, keyType: "p384" });
    const lower = await folder.issue("Lower", { issuer: upper });

    for (const order of [[lower, upper, root], [root, upper, lower], [lower, upper]]) {
      const caCert = folder.write("ca.pem", order.map(({ cert }) => cert).join(""));
      const { cert } = (await open({ ...lower, caCert })).mint("api.example.com");

      await folder.verifyStrictly(cert, root.cert);
      assert.ok(cert.endsWith(lower.cert + upper.cert));
    }
  },
);

test(
  "one file from Windows with both key and certificate works, and clients never get the key",
  async (folder, open) => {
    const ca = await folder.issue("Acme");
    const parameters = await openssl(["ecparam", "-name", "prime256v1"]);
    const text = `\ufeff${parameters}${ca.key}Bag Attributes\n  friendlyName: acme\n${ca.cert}`;
    const both = folder.write("both.pem", text.replaceAll("\n", "\r\n"));

    const authority = await open({ caCert: both, caKey: both });

    await folder.verifyStrictly(authority.mint("api.example.com").cert, ca.cert);
    assert.equal(authority.certPem, ca.cert);
    assert.equal(Deno.readTextFileSync(authority.certPath), ca.cert);
  },
);

test("a CA that cannot work is refused with the cause and the mend", async (folder, open) => {
  const good = await folder.issue("Good");
  const expired = await folder.issue("Old", { days: [-90, -1] });
  const orphan = await folder.issue("Orphan", { issuer: expired });
  const rsa = await folder.issue("RSA", { keyType: "rsa" });
  const encrypted = async (name, ...flags) =>
    folder.write(name, await openssl(["pkey", "-in", good.caKey, "-aes128", "-passout", "pass:secret", ...flags]));
  const cases = [
    [expired, /"CN=Old".* expired on \d{4}-.*--ca-cert/],
    [{ ...orphan, caCert: folder.write("orphan.pem", orphan.cert + expired.cert) }, /"CN=Old".* expired/],
    [await folder.issue("Early", { days: [1, 90] }), /not valid until.*clock/],
    [await folder.issue("Leaf", { extensions: server("DNS:a.example") }), /is not a CA/],
    [await folder.issue("Idle", { extensions: ["basicConstraints=CA:TRUE", "keyUsage=cRLSign"] }), /is not a CA/],
    [await folder.issue("Edwards", { keyType: "ed25519" }), /must be RSA or EC/],
    [{ ...good, caKey: expired.caKey }, /is not the key of.*--ca-key/],
    [{ ...good, caKey: rsa.caKey }, /is not the key of/],
    [{ ...rsa, caKey: good.caKey }, /is not the key of/],
    [{ ...good, caKey: await encrypted("pkcs8.pem") }, /encrypted.*openssl pkey/],
    [{ ...good, caKey: await encrypted("old.pem", "-traditional") }, /encrypted.*openssl pkey/],
    [{ ...good, caKey: good.caCert }, /no PEM private key/],
    [{ ...good, caCert: good.caKey }, /no PEM certificate/],
    [{ ...good, caCert: folder.write("cut.pem", good.cert.replace(/\n.{64}\n/, "\n")) }, /damaged/],
    [{ ...good, caCert: join(folder.path, "absent.pem") }, /Cannot read the CA certificate .*absent.pem/],
    [{ caCert: good.caCert }, /both --ca-cert and --ca-key/],
  ];

  for (const [files, message] of cases) {
    await assert.rejects(open(files), (error) => {
      assert.match(error.message, message);
      return error instanceof UserError;
    });
  }
});
