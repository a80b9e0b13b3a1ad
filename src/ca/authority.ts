/** The certificate authority that signs a leaf for each host: the home folder's, or a company's own. */
import { Buffer } from "node:buffer";
import { hkdfSync, type X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { UserError } from "../errors.ts";
import { shortHash } from "../short_hash.ts";
import { isRoot, type LoadedCa, readCa, readCertificates } from "./files.ts";
import { homeCaFiles, openHomeCa, publishInHome } from "./home.ts";
import { certificatePem, issuerOf, type Leaf, mintLeaf } from "./x509.ts";

export type { Leaf };

export interface CertificateAuthority {
  /** A file of the certificates that clients should trust. It never holds a key. */
  certPath: string;
  certPem: string;
  /** `host` is a name in lower-case punycode or an IP address, IPv6 without brackets. */
  mint(host: string): Leaf;
  /** 32 secret bytes for one purpose, the same on every machine that shares the CA. */
  deriveKey(purpose: string): Buffer;
}

export interface AuthorityOptions {
  home: string;
  caCert?: string;
  caKey?: string;
}

export async function openAuthority({ home, caCert, caKey }: AuthorityOptions): Promise<CertificateAuthority> {
  if (!caCert && !caKey) return authorityOf(await openHomeCa(home, false), homeCaFiles(home).certPath);
  if (!caCert || !caKey) throw new UserError("A CA of your own needs both --ca-cert and --ca-key.");
  const mend = "Name a current CA and its key, both in PEM, with --ca-cert and --ca-key.";
  const ca = readCa({ certPath: caCert, keyPath: caKey, mend });
  if (!ca.holdsKey) return authorityOf(ca, resolve(caCert));
  const pem = pemOf(ca.chain);
  const name = `ca-${shortHash(pem)}.pem`;
  return authorityOf(ca, await publishInHome(home, name, pem));
}

/** The CA of a proxy that has started. It makes none, and where there is no key it gives only what clients trust. */
export async function existingAuthority(
  options: AuthorityOptions,
): Promise<CertificateAuthority | { certPem: string }> {
  const { caCert, caKey } = options;
  const { certPath, keyPath } = homeCaFiles(options.home);
  if (caKey || (!caCert && existsSync(keyPath))) return await openAuthority(options);
  const mend = "Start the proxy first, or name a copy of its ca.pem with --ca-cert.";
  return { certPem: pemOf(readCertificates({ certPath: caCert || certPath, mend })) };
}

/** Makes a new CA in the home folder, in place of the one that is there. */
export async function replaceAuthority({ home, caCert, caKey }: AuthorityOptions): Promise<CertificateAuthority> {
  if (caCert || caKey) {
    throw new UserError("--force replaces only the CA in the home folder. Leave out --ca-cert and --ca-key.");
  }
  return authorityOf(await openHomeCa(home, true), homeCaFiles(home).certPath);
}

function authorityOf({ key, chain }: LoadedCa, certPath: string): CertificateAuthority {
  const issuer = issuerOf(chain[0], key);
  const intermediates = pemOf(chain.filter((certificate) => !isRoot(certificate)));
  // The private number is the same however the key's file is encoded.
  const secret = Buffer.from(key.export({ format: "jwk" }).d!, "base64url");
  return {
    certPath,
    certPem: pemOf(chain),
    mint(host) {
      const leaf = mintLeaf(issuer, host);
      return { ...leaf, cert: leaf.cert + intermediates };
    },
    deriveKey: (purpose) => Buffer.from(hkdfSync("sha256", secret, "crabtrap", purpose, 32)),
  };
}

function pemOf(certificates: X509Certificate[]): string {
  return certificates.map((certificate) => certificatePem(certificate.raw)).join("");
}
