import { X509Certificate } from "node:crypto";
import { writeFileSync } from "node:fs";
import { issuerOf, mintLeaf, newKey, rootCertificate } from "../../src/ca/x509.ts";

let authority;

/** The CA of test origins, one for each process: `{ certPath, keyPath, certPem, mint(host) }`. */
export function testAuthority() {
  if (authority) return authority;
  const key = newKey();
  const certPem = rootCertificate(key);
  const certPath = Deno.makeTempFileSync({ prefix: "crabtrap-test-ca-", suffix: ".pem" });
  writeFileSync(certPath, certPem);
  const keyPath = `${certPath}.key`;
  writeFileSync(keyPath, key.export({ type: "pkcs8", format: "pem" }), { mode: 0o600 });
  addEventListener("unload", () => [certPath, keyPath].forEach((path) => Deno.removeSync(path)));
  const issuer = issuerOf(new X509Certificate(certPem), key);
  return authority = { certPath, keyPath, certPem, mint: (host) => mintLeaf(issuer, host) };
}
