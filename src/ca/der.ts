/** The DER values that a certificate is made of. */
// @ts-types="@types/node-forge"
import forge from "node-forge/lib/forge.js";
// The whole of node-forge is slow to load, and only its ASN.1 is needed.
import "node-forge/lib/asn1.js";
import { Buffer } from "node:buffer";

const { asn1 } = forge;
const { Class, Type } = asn1;

export type Der = forge.asn1.Asn1;

const primitive = (type: number, bytes: string): Der => asn1.create(Class.UNIVERSAL, type, false, bytes);
const binary = (bytes: Uint8Array): string => Buffer.from(bytes).toString("latin1");

export const TRUE = primitive(Type.BOOLEAN, "\xff");
export const NULL = primitive(Type.NULL, "");
export const sequence = (...parts: Der[]): Der => asn1.create(Class.UNIVERSAL, Type.SEQUENCE, true, parts);
export const set = (...parts: Der[]): Der => asn1.create(Class.UNIVERSAL, Type.SET, true, parts);
export const oid = (dotted: string): Der => primitive(Type.OID, asn1.oidToDer(dotted).getBytes());
export const integer = (bytes: Uint8Array): Der => primitive(Type.INTEGER, binary(bytes));
export const octets = (bytes: Uint8Array): Der => primitive(Type.OCTETSTRING, binary(bytes));
export const utf8 = (text: string): Der => primitive(Type.UTF8, binary(Buffer.from(text)));
export const explicit = (tag: number, part: Der): Der => asn1.create(Class.CONTEXT_SPECIFIC, tag, true, [part]);

export function implicit(tag: number, bytes: Uint8Array): Der {
  return asn1.create(Class.CONTEXT_SPECIFIC, tag, false, binary(bytes));
}

export function bits(bytes: Uint8Array, unused = 0): Der {
  return primitive(Type.BITSTRING, String.fromCharCode(unused) + binary(bytes));
}

/** RFC 5280 wants a two-digit year up to 2049, and four digits after. */
export function time(epochMs: number): Der {
  const date = new Date(epochMs);
  return date.getUTCFullYear() < 2050
    ? primitive(Type.UTCTIME, asn1.dateToUtcTime(date))
    : primitive(Type.GENERALIZEDTIME, asn1.dateToGeneralizedTime(date));
}

export const encode = (value: Der): Buffer => Buffer.from(asn1.toDer(value).getBytes(), "latin1");

export function decode(bytes: Uint8Array): Der {
  // By default forge guesses at a structure inside each bit string. Its published types lack the option.
  return asn1.fromDer(binary(bytes), { decodeBitStrings: false } as never);
}

export const partsOf = (value: Der): Der[] => value.value as Der[];
export const bytesOf = (value: Der): Buffer => Buffer.from(value.value as string, "latin1");
export const hasTag = (value: Der, tag: number): boolean =>
  value.tagClass === Class.CONTEXT_SPECIFIC && value.type === tag;
