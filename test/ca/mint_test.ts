import assert from "node:assert/strict";
import { createPrivateKey, X509Certificate } from "node:crypto";
import { openAuthority } from "../../src/ca/authority.ts";
import { testWith } from "../support/command.ts";
import { certificateFolder, openssl } from "./openssl.ts";

const DAY = 86_400_000;

for (
  const [host, check] of [
    ["api.example.com", "-verify_hostname"],
    ["xn--bcher-kva.example", "-verify_hostname"],
    [`${"a".repeat(63)}.example.com`, "-verify_hostname"],
    ["127.0.0.1", "-verify_ip"],
    ["::1", "-verify_ip"],
    ["::ffff:192.0.2.1", "-verify_ip"],
  ]
) {
  testWith(["openssl"], `the leaf for ${host} passes a strict check, on a clock that is an hour behind`, async () => {
    using folder = certificateFolder();
    const authority = await openAuthority(folder);
    const { cert, key } = authority.mint(host);

    const anHourAgo = String(Math.floor(Date.now() / 1000) - 3600);
    await folder.verifyStrictly(cert, authority.certPem, check, host, "-attime", anHourAgo);

    const leaf = new X509Certificate(cert);
    assert.ok(leaf.checkPrivateKey(createPrivateKey(key)));
    assert.doesNotMatch(leaf.subject, /CN=.{65}/);
  });
}

testWith(["openssl"], "each leaf has its own key identifier and the CA's", async () => {
  using folder = certificateFolder();
  const authority = await openAuthority(folder);
  const identifier = async (stdin, name) => (await openssl(["x509", "-noout", "-ext", name], { stdin })).split("\n")[1];
  const certs = [authority.certPem, authority.mint("a.example").cert, authority.mint("b.example").cert];

  const own = await Promise.all(certs.map((cert) => identifier(cert, "subjectKeyIdentifier")));

  assert.equal(new Set(own).size, 3);
  assert.equal(await identifier(certs[1], "authorityKeyIdentifier"), own[0]);
});

Deno.test("500 leaves have 500 serials, all positive and minimally encoded", async () => {
  using folder = certificateFolder();
  const authority = await openAuthority(folder);
  const serials = new Set();

  for (let count = 0; count < 500; count++) {
    const { raw } = new X509Certificate(authority.mint("api.example.com").cert);
    // Two sequence heads of four bytes and the version come before it.
    const [tag, length, first] = raw.subarray(13);
    assert.deepEqual([tag, length], [2, 16]);
    assert.ok(first > 0 && first < 0x80);
    serials.add(raw.toString("hex", 15, 31));
  }

  assert.equal(serials.size, 500);
});

for (const now of [Date.now() + 200 * DAY, Date.parse("2049-12-20T00:00:00Z")]) {
  Deno.test(`a leaf lives 30 days and is renewed well before, in ${new Date(now).getUTCFullYear()}`, async () => {
    using folder = certificateFolder();
    const authority = await openAuthority(folder);
    using clock = new DisposableStack();
    clock.adopt(Date.now, (real) => Date.now = real);
    Date.now = () => now;

    const { cert, renewAt } = authority.mint("api.example.com");

    const end = Date.parse(new X509Certificate(cert).validTo);
    assert.equal(Math.round((end - now) / DAY), 30);
    assert.ok(renewAt > now + DAY && renewAt < end - DAY);
  });
}
