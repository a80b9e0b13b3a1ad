/** The files that make clients trust our CA. */
import { Buffer } from "node:buffer";
import { hash, X509Certificate } from "node:crypto";
import { cpSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import tls from "node:tls";
import * as der from "../ca/der.ts";
import { trustStore } from "./java.ts";
import { isWithin, pathFolders, pathsIn, realPath, textOf } from "./paths.ts";
import type { View } from "./view.ts";

export const TRUST_FILES = { ca: "trust-ca.pem", bundle: "trust-bundle.pem", java: "trust-bundle.jks" };

/** Where each family of distributions keeps its roots. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const HASHED_FOLDER = "/etc/ssl/certs";

/** What each of `TRUST_FILES` holds, by its name. */
export function trustFiles(caPem: string): [name: string, content: string | Buffer][] {
  const system = BUNDLES.values().map((path) => textOf(path)).find(Boolean) ?? systemRoots();
  const roots = `${caPem}\n${system}`;
  return [[TRUST_FILES.ca, caPem], [TRUST_FILES.bundle, roots], [TRUST_FILES.java, trustStore(roots)]];
}

function systemRoots(): string {
  const system = tls.getCACertificates("system");
  return (system.length > 0 ? system : tls.rootCertificates).join("\n");
}

/** Adds our CA to the system's stores, and to those of the JDKs in sight. */
export function showTrust(view: View, caPem: string): void {
  for (const [name, content] of trustFiles(caPem)) writeFileSync(join(view.folder, name), content);
  const bundle = join(view.folder, TRUST_FILES.bundle);
  const hashed = realPath(HASHED_FOLDER);
  if (hashed) {
    // OpenSSL looks a root up by its name's hash. A read-only folder takes no new file, so the command gets a copy.
    const copy = join(view.folder, "certs");
    cpSync(hashed, copy, {
      recursive: true,
      verbatimSymlinks: true,
      filter: (path) => !/private|\.key$/.test(basename(path)),
    });
    Deno.chmodSync(copy, 0o755);
    writeFileSync(join(copy, `${subjectHash(caPem)}.0`), caPem);
    view.replace(hashed, copy);
  }
  for (const path of BUNDLES) view.replace(path, bundle);
  for (const path of javaStores()) {
    if (hashed && isWithin(path, hashed)) view.replace(path, join(view.folder, TRUST_FILES.java));
    else view.cover(path, join(view.folder, TRUST_FILES.java));
  }
}

/** Each JDK on the PATH or in a usual place, and those installed beside it. */
function javaStores(): Set<string> {
  const programs = [...pathFolders(), join(Deno.env.get("JAVA_HOME") ?? "/", "bin")].map((bin) => join(bin, "java"));
  const chosen = programs.flatMap((path) => realPath(path) ?? []).map((path) => dirname(dirname(path)));
  const jdks = [...new Set(["/usr/lib/jvm", ...chosen.map(dirname)])].flatMap(pathsIn);
  const stores = [...chosen, ...jdks].flatMap((jdk) => [jdk, join(jdk, "jre")]);
  return new Set(stores.flatMap((jre) => realPath(join(jre, "lib/security/cacerts")) ?? []));
}

/** As `openssl x509 -subject_hash` gives it: over the name's parts, each as UTF-8 in lower case with single spaces. */
function subjectHash(pem: string): string {
  const fields = der.partsOf(der.partsOf(der.decode(new X509Certificate(pem).raw))[0]);
  const [, , , , subject] = fields.filter((field) => !der.hasTag(field, 0));
  const plain = (value: der.Der): der.Der =>
    der.utf8(`${der.bytesOf(value)}`.trim().replace(/\s+/g, " ").replace(/[A-Z]/g, (letter) => letter.toLowerCase()));
  const parts = der.partsOf(subject).map((part) =>
    der.set(...der.partsOf(part).map(der.partsOf).map(([type, value]) => der.sequence(type, plain(value))))
  );
  return hash("sha1", Buffer.concat(parts.map(der.encode)), "buffer").readUInt32LE().toString(16).padStart(8, "0");
}
