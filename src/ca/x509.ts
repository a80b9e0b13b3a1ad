/** Writes certificates that pass the strictest clients. node:crypto signs them, far faster than node-forge would. */
import ipaddr from "ipaddr.js";
import { Buffer } from "node:buffer";
import { createHash, createPublicKey, generateKeyPairSync, type KeyObject, randomBytes, sign } from "node:crypto";
import type { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import * as der from "./der.ts";
import type { Der } from "./der.ts";

const DAY_MS = 86_400_000;
const ROOT_LIFE_MS = 3650 * DAY_MS;
const LEAF_LIFE_MS = 30 * DAY_MS;
/** Covers a client whose clock is behind, or set to the wrong time zone. */
const BACKDATE_MS = DAY_MS;
const MAX_COMMON_NAME = 64;

const OID = {
  commonName: "2.5.4.3",
  organization: "2.5.4.10",
  subjectKeyId: "2.5.29.14",
  keyUsage: "2.5.29.15",
  subjectAltName: "2.5.29.17",
  basicConstraints: "2.5.29.19",
  authorityKeyId: "2.5.29.35",
  extendedKeyUsage: "2.5.29.37",
  serverAuth: "1.3.6.1.5.5.7.3.1",
  rsaWithSha256: "1.2.840.113549.1.1.11",
  ecdsaWithSha256: "1.2.840.10045.4.3.2",
  ecdsaWithSha384: "1.2.840.10045.4.3.3",
  ecdsaWithSha512: "1.2.840.10045.4.3.4",
};
const USAGE = { digitalSignature: 0x80, keyCertSign: 0x04, crlSign: 0x02 };

export interface Issuer {
  name: Der;
  keyId?: Buffer;
  key: KeyObject;
}

export interface Leaf {
  /** The chain to present, in PEM. */
  cert: string;
  key: string;
  /** When to mint it again, in epoch milliseconds. */
  renewAt: number;
}

export const newKey = (): KeyObject => generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
export const keyPem = (key: KeyObject): string => key.export({ type: "pkcs8", format: "pem" }).toString();

export function certificatePem(bytes: Buffer): string {
  const lines = bytes.toString("base64").match(/.{1,64}/g)!;
  return ["-----BEGIN CERTIFICATE-----", ...lines, "-----END CERTIFICATE-----", ""].join("\n");
}

/** The name follows from the key, so two CAs never share one, and a lost certificate can be written again. */
export function rootCertificate(key: KeyObject): string {
  const { publicKey, keyId } = publicPart(key);
  const name = distinguishedName(`crabtrap CA ${keyId.toString("hex", 0, 4)}`);
  return issue({ name, key }, name, publicKey, ROOT_LIFE_MS, [
    critical(OID.basicConstraints, der.sequence(der.TRUE, der.integer(Uint8Array.of(0)))),
    critical(OID.keyUsage, der.bits(Uint8Array.of(USAGE.keyCertSign | USAGE.crlSign), 1)),
    extension(OID.subjectKeyId, der.octets(keyId)),
  ]);
}

export function mintLeaf(issuer: Issuer, host: string): Leaf {
  const key = newKey();
  const { publicKey, keyId } = publicPart(key);
  const name = distinguishedName(host.length <= MAX_COMMON_NAME ? host : undefined);
  const altName = isIP(host)
    ? der.implicit(7, Uint8Array.from(ipaddr.parse(host).toByteArray()))
    : der.implicit(2, Buffer.from(host));
  const cert = issue(issuer, name, publicKey, LEAF_LIFE_MS, [
    critical(OID.basicConstraints, der.sequence()),
    critical(OID.keyUsage, der.bits(Uint8Array.of(USAGE.digitalSignature), 7)),
    extension(OID.extendedKeyUsage, der.sequence(der.oid(OID.serverAuth))),
    extension(OID.subjectAltName, der.sequence(altName)),
    extension(OID.subjectKeyId, der.octets(keyId)),
    ...issuer.keyId ? [extension(OID.authorityKeyId, der.sequence(der.implicit(0, issuer.keyId)))] : [],
  ]);
  return { cert, key: keyPem(key), renewAt: Date.now() + LEAF_LIFE_MS / 2 };
}

/** The name and identifier are copied from the CA's certificate, since clients compare them byte for byte. */
export function issuerOf(certificate: X509Certificate, key: KeyObject): Issuer {
  const [_serial, _algorithm, _issuer, _validity, name] = fieldsOf(certificate).filter((part) => !der.hasTag(part, 0));
  const keyId = extensionOf(certificate, OID.subjectKeyId);
  return { name, key, keyId: keyId && der.bytesOf(keyId) };
}

export function maySignCertificates(certificate: X509Certificate): boolean {
  const usage = extensionOf(certificate, OID.keyUsage);
  return certificate.ca && (!usage || (der.bytesOf(usage)[1] & USAGE.keyCertSign) !== 0);
}

function fieldsOf(certificate: X509Certificate): Der[] {
  return der.partsOf(der.partsOf(der.decode(certificate.raw))[0]);
}

function extensionOf(certificate: X509Certificate, id: string): Der | undefined {
  const extensions = fieldsOf(certificate).filter((part) => der.hasTag(part, 3)).flatMap(der.partsOf);
  const found = extensions.flatMap(der.partsOf).map(der.partsOf).find(([oid]) => oid.value === der.oid(id).value);
  return found && der.decode(der.bytesOf(found.at(-1)!));
}

function issue(issuer: Issuer, name: Der, publicKey: Der, lifeMs: number, extensions: Der[]): string {
  const { hash, algorithm } = signatureScheme(issuer.key);
  const now = Date.now();
  const body = der.sequence(
    der.explicit(0, der.integer(Uint8Array.of(2))),
    serialNumber(),
    algorithm,
    issuer.name,
    der.sequence(der.time(now - BACKDATE_MS), der.time(now + lifeMs)),
    name,
    publicKey,
    der.explicit(3, der.sequence(...extensions)),
  );
  const signature = sign(hash, der.encode(body), issuer.key);
  return certificatePem(der.encode(der.sequence(body, algorithm, der.bits(signature))));
}

/** rustls and the browsers expect the hash that is as long as the curve. */
function signatureScheme(key: KeyObject): { hash: string; algorithm: Der } {
  const scheme = (hash: string, ...algorithm: Der[]) => ({ hash, algorithm: der.sequence(...algorithm) });
  if (key.asymmetricKeyType === "rsa") return scheme("sha256", der.oid(OID.rsaWithSha256), der.NULL);
  const curve = key.asymmetricKeyDetails?.namedCurve;
  if (curve === "secp384r1") return scheme("sha384", der.oid(OID.ecdsaWithSha384));
  if (curve === "secp521r1") return scheme("sha512", der.oid(OID.ecdsaWithSha512));
  return scheme("sha256", der.oid(OID.ecdsaWithSha256));
}

/** It starts with the bits 01, since Go refuses a serial that is negative or has a leading zero byte. */
function serialNumber(): Der {
  const bytes = randomBytes(16);
  bytes[0] = bytes[0] & 0x3f | 0x40;
  return der.integer(bytes);
}

function publicPart(key: KeyObject): { publicKey: Der; keyId: Buffer } {
  const bytes = createPublicKey(key).export({ type: "spki", format: "der" });
  return { publicKey: der.decode(bytes), keyId: createHash("sha256").update(bytes).digest().subarray(0, 20) };
}

function distinguishedName(commonName?: string): Der {
  const part = (id: string, text: string) => der.set(der.sequence(der.oid(id), der.utf8(text)));
  return der.sequence(part(OID.organization, "crabtrap"), ...commonName ? [part(OID.commonName, commonName)] : []);
}

const extension = (id: string, value: Der): Der => der.sequence(der.oid(id), der.octets(der.encode(value)));
const critical = (id: string, value: Der): Der => der.sequence(der.oid(id), der.TRUE, der.octets(der.encode(value)));
