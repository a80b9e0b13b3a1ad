import { sign, X509Certificate } from "node:crypto";
import * as der from "../../src/ca/der.ts";
import { certificatePem } from "../../src/ca/x509.ts";

/** The same certificate without its version and extensions, signed again. */
export function asVersion1({ cert }, issuer) {
  const [body, algorithm] = der.partsOf(der.decode(new X509Certificate(cert).raw));
  const bare = der.sequence(...der.partsOf(body).slice(1, -1));
  const signature = sign("sha256", der.encode(bare), issuer.key);
  return certificatePem(der.encode(der.sequence(bare, algorithm, der.bits(signature))));
}
