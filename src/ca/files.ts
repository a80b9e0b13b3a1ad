/** Reads a CA from its two PEM files, and refuses one whose leaves no client would accept. */
import { Buffer } from "node:buffer";
import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { causeOf, UserError } from "../errors.ts";
import { maySignCertificates } from "./x509.ts";

export interface CaFiles {
  certPath: string;
  keyPath: string;
  /** How to get a good CA in place of this one, as a sentence. */
  mend: string;
}

export interface LoadedCa {
  key: KeyObject;
  /** The key's own certificate, then each one's issuer, as far as the file goes. */
  chain: X509Certificate[];
  /** The certificate file holds a private key too, so clients must not be pointed at it. */
  holdsKey: boolean;
}

export function readCa(files: CaFiles): LoadedCa {
  const { certPath, keyPath, mend } = files;
  const text = readText("certificate", certPath, mend);
  const certificates = parseCertificates(text, files);
  const key = parseKey(readText("key", keyPath, mend), files);
  const own = certificates.find((certificate) => certificate.checkPrivateKey(key));
  if (!own) throw new UserError(`The key in ${keyPath} is not the key of the CA certificate in ${certPath}. ${mend}`);
  if (!maySignCertificates(own)) {
    throw new UserError(`The certificate in ${certPath} is not a CA: it needs CA:TRUE and keyCertSign. ${mend}`);
  }
  const chain = chainFrom(own, certificates);
  for (const certificate of chain) requireCurrent(certificate, files);
  return { key, chain, holdsKey: text.includes("PRIVATE KEY-----") };
}

/** Only the certificates of a file, for a client that has no key. */
export function readCertificates(files: Omit<CaFiles, "keyPath">): X509Certificate[] {
  return parseCertificates(readText("certificate", files.certPath, files.mend), files);
}

function readText(what: string, path: string, mend: string): string {
  try {
    return Deno.readTextFileSync(path);
  } catch (error) {
    throw new UserError(`Cannot read the CA ${what} ${path}: ${causeOf(error)}. ${mend}`);
  }
}

function parseCertificates(text: string, { certPath, mend }: Omit<CaFiles, "keyPath">): X509Certificate[] {
  const blocks = [...text.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)-----END/g)];
  if (blocks.length === 0) throw new UserError(`There is no PEM certificate in ${certPath}. ${mend}`);
  try {
    return blocks.map(([, base64]) => new X509Certificate(Buffer.from(base64.replace(/\s/g, ""), "base64")));
  } catch (error) {
    throw new UserError(`A certificate in ${certPath} is damaged: ${causeOf(error)}. ${mend}`);
  }
}

function parseKey(text: string, { keyPath, mend }: CaFiles): KeyObject {
  if (/BEGIN ENCRYPTED PRIVATE KEY|Proc-Type: 4,ENCRYPTED/.test(text)) {
    throw new UserError(
      `The CA key in ${keyPath} is encrypted. Decrypt it with "openssl pkey -in ${keyPath} -out ca-key.pem", ` +
        "and name that file with --ca-key.",
    );
  }
  // The runtime reads only a lone, tidy block, and `openssl ecparam` and `openssl pkcs12` write more around it.
  const block = text.match(/-----BEGIN (?:RSA |EC )?PRIVATE KEY-----[^-]+-----END [A-Z ]+-----/)?.[0];
  if (!block) throw new UserError(`There is no PEM private key in ${keyPath}. ${mend}`);
  let key: KeyObject;
  try {
    key = createPrivateKey(block.replace(/\s*\n\s*/g, "\n"));
  } catch (error) {
    throw new UserError(`Cannot use the CA key in ${keyPath}: ${causeOf(error)}. ${mend}`);
  }
  if (key.asymmetricKeyType === "rsa" || key.asymmetricKeyType === "ec") return key;
  throw new UserError(`The CA key in ${keyPath} is ${key.asymmetricKeyType}, and must be RSA or EC. ${mend}`);
}

/** People join a chain in either order. */
function chainFrom(certificate: X509Certificate, all: X509Certificate[]): X509Certificate[] {
  const others = all.filter((other) => other !== certificate);
  const issuer = !isRoot(certificate) && others.find((other) => other.subject === certificate.issuer);
  return [certificate, ...issuer ? chainFrom(issuer, others) : []];
}

export const isRoot = (certificate: X509Certificate): boolean => certificate.subject === certificate.issuer;

function requireCurrent(certificate: X509Certificate, { certPath, mend }: CaFiles): void {
  const [from, to] = [new Date(certificate.validFrom), new Date(certificate.validTo)];
  const which = `The CA certificate "${certificate.subject.replaceAll("\n", ", ")}" in ${certPath}`;
  if (to.getTime() < Date.now()) throw new UserError(`${which} expired on ${to.toISOString().slice(0, 10)}. ${mend}`);
  if (from.getTime() > Date.now()) {
    throw new UserError(`${which} is not valid until ${from.toISOString()}. Check this machine's clock.`);
  }
}
