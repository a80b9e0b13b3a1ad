/**
 * Checks a database server's certificate. Under roots that are handed to it, `node:tls` matches a certificate that it
 * cannot parse by names alone, and then does not even check that the server holds the key. So its word is not enough.
 */
import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import type { DetailedPeerCertificate, TLSSocket } from "node:tls";
import { lazyImport } from "../lazily.ts";
import { SYSTEM } from "./server_url.ts";

const loadDer = lazyImport(() => import("../ca/der.ts"));

const MAX_CHAIN = 10;

/** What is wrong with it, if anything is. Without `host`, any name will do. */
export async function certificateFault(
  socket: TLSSocket,
  roots: string | typeof SYSTEM,
  host?: string,
): Promise<string | undefined> {
  const chain = chainOf(socket.getPeerCertificate(true));
  if (!chain.every(isCurrent)) return "has expired, or is not valid yet";
  const unknown = "is signed by an unknown CA (to trust one, name its file in sslrootcert)";
  if (roots !== SYSTEM) {
    const trusted = (roots.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [])
      .map((pem) => new X509Certificate(pem)).filter(isCurrent);
    if (!leadsTo(trusted, chain)) return unknown;
    if (!await isStrictVersion3(chain[0].raw)) {
      return "is not X.509 version 3 in strict DER; issue it with an extension";
    }
  }
  if (!socket.authorized) return roots === SYSTEM ? unknown : `is refused (${socket.authorizationError})`;
  if (host !== undefined && !names(chain[0], host)) return `is not for ${host} (sslmode=verify-ca takes any name)`;
}

function chainOf(leaf: DetailedPeerCertificate): X509Certificate[] {
  const chain = [leaf];
  for (let next; (next = chain.at(-1)!.issuerCertificate) && !chain.includes(next) && chain.length < MAX_CHAIN;) {
    chain.push(next);
  }
  return chain.map(({ raw }) => new X509Certificate(raw));
}

function isCurrent({ validFrom, validTo }: X509Certificate): boolean {
  return Date.parse(validFrom) <= Date.now() && Date.now() <= Date.parse(validTo);
}

function leadsTo(roots: X509Certificate[], [certificate, ...rest]: X509Certificate[]): boolean {
  const signed = (issuer: X509Certificate): boolean =>
    certificate.issuer === issuer.subject && certificate.verify(issuer.publicKey);
  if (roots.some((root) => root.raw.equals(certificate.raw) || signed(root))) return true;
  return rest.length > 0 && rest[0].ca && signed(rest[0]) && leadsTo(roots, rest);
}

/** The signature does not cover the outer encoding, so anyone can spoil that of a real certificate. */
export async function isStrictVersion3(raw: Uint8Array): Promise<boolean> {
  const der = await loadDer();
  try {
    const [body, , signature] = der.partsOf(der.decode(raw));
    const [version, , algorithm] = der.partsOf(body);
    const strict = der.sequence(body, algorithm, der.bits(der.bytesOf(signature).subarray(1)));
    return der.hasTag(version, 0) && der.encode(strict).equals(raw);
  } catch {
    return false;
  }
}

/** Like libpq, it looks at the common name where no alternative name is of the host's kind. */
function names(certificate: X509Certificate, host: string): boolean {
  if (!isIP(host)) return certificate.checkHost(host, { partialWildcards: false }) !== undefined;
  if (certificate.subjectAltName?.includes("IP Address:")) return certificate.checkIP(host) !== undefined;
  return certificate.subject.split("\n").includes(`CN=${host}`) ||
    (certificate.subjectAltName ?? "").split(", ").includes(`DNS:${host}`);
}
