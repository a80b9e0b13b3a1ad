/** Java reads neither the proxy variables nor PEM files: it needs system properties and a key store. */
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { isIPv6 } from "node:net";

/** Inherited properties that lead round the proxy, or that we set. */
const REPLACED =
  /(?:^|\s)-D(?:https?\.(?:proxy|nonProxy)|socksProxy|javax\.net\.ssl\.trustStore|jdk\.http\.auth\.tunneling\.)(?:"[^"]*"|'[^']*'|\S)*/g;

/** The value of JAVA_TOOL_OPTIONS. It leaves out the login, since every JVM prints the value as it starts. */
export function javaOptions(proxy: URL, trustStore: string, direct: string[], inherited = ""): string {
  const port = proxy.port || "80";
  const properties = {
    "http.proxyHost": proxy.hostname,
    "http.proxyPort": port,
    "https.proxyHost": proxy.hostname,
    "https.proxyPort": port,
    // Unless this is set and empty, loopback goes direct.
    "http.nonProxyHosts": direct.flatMap(hostPatterns).join("|"),
    // By default Java refuses to send a Basic login on CONNECT.
    "jdk.http.auth.tunneling.disabledSchemes": "",
    "javax.net.ssl.trustStore": trustStore,
  };
  const ours = Object.entries(properties).map(([name, value]) => `-D${name}=${quoted(value)}`);
  return [withoutProxyOptions(inherited), ...ours].join(" ").trim();
}

export const withoutProxyOptions = (options: string): string => options.replace(REPLACED, "").trim();

/** Java's patterns have no ports, and an entry with one must not open the whole host. */
function hostPatterns(host: string): string[] {
  if (isIPv6(host)) return [`[${host}]`];
  if (host.includes(":")) return [];
  return host.startsWith(".") ? [`*${host}`] : [host];
}

/** The JVM joins adjacent quoted parts as a shell does, and has no escapes. */
const quoted = (value: string): string => /[\s"']/.test(value) ? `"${value.replaceAll('"', `"'"'"`)}"` : value;

const JKS_MAGIC = 0xfeedfeed;
const JKS_VERSION = 2;
const TRUSTED_CERTIFICATE = 2;

/** A JKS file of the certificates in `pem`. `keytool` would need a JDK, and a JVM's start for each one. */
export function trustStore(pem: string): Buffer {
  const entries = [...pem.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)/g)].map(([, base64], index) => {
    const der = Buffer.from(base64, "base64");
    const created = Buffer.alloc(8);
    return [uint(TRUSTED_CERTIFICATE, 4), text(`root-${index}`), created, text("X.509"), uint(der.length, 4), der];
  });
  const body = Buffer.concat([uint(JKS_MAGIC, 4), uint(JKS_VERSION, 4), uint(entries.length, 4), ...entries.flat()]);
  // The format's checksum, under the password that Java's own store has.
  const password = Buffer.from("changeit", "utf16le").swap16();
  return Buffer.concat([body, createHash("sha1").update(password).update("Mighty Aphrodite").update(body).digest()]);
}

function uint(value: number, size: number): Buffer {
  const bytes = Buffer.alloc(size);
  bytes.writeUIntBE(value, 0, size);
  return bytes;
}

const text = (ascii: string): Buffer => Buffer.concat([uint(ascii.length, 2), Buffer.from(ascii)]);
