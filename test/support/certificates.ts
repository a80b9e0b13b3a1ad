import { writeFileSync } from "node:fs";
import { X509Certificate } from "node:crypto";
import { issuerOf, mintLeaf, newKey, rootCertificate } from "../../src/ca/x509.ts";

let authority;

/** The CA of test origins, one for each process: `{ certPath, certPem, mint(host) }`. */
export function testAuthority() {
  if (authority) return authority;
  const key = newKey();
  const certPem = rootCertificate(key);
  const certPath = Deno.makeTempFileSync({ prefix: "crabtrap-test-ca-", suffix: ".pem" });
  writeFileSync(certPath, certPem);
  addEventListener("unload", () => Deno.removeSync(certPath));
  const issuer = issuerOf(new X509Certificate(certPem), key);
  return authority = { certPath, certPem, mint: (host) => mintLeaf(issuer, host) };
}
