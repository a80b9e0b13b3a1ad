import { X509Certificate } from "node:crypto";
import { causeOf, UserError } from "../errors.ts";

/**
 * Sets which CAs this process trusts, and must run before its first use of TLS.
 * It goes through the environment because roots that are handed to `node:tls` are matched by name alone for X.509 v1
 * certificates, which lets a forgery pass. A run that downloads its own modules has used TLS already, so the start task
 * caches them first.
 */
export function trustRoots(extraFile?: string): void {
  Deno.env.set("DENO_TLS_CA_STORE", "mozilla,system");
  if (!extraFile) return;
  try {
    const pem = Deno.readTextFileSync(extraFile);
    if (!pem.includes("-----BEGIN CERTIFICATE-----")) throw new Error("it holds no PEM certificate");
    new X509Certificate(pem);
  } catch (error) {
    throw new UserError(`Cannot read --upstream-ca ${extraFile}: ${causeOf(error)}.`);
  }
  Deno.env.set("NODE_EXTRA_CA_CERTS", extraFile);
}
