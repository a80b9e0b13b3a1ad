/** Certificates made by OpenSSL, as a company or a forger would make them. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { run, tempFolder } from "../support/command.ts";

export const CA = ["basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign,cRLSign"];
export const server = (altName) => [`subjectAltName=${altName}`, "extendedKeyUsage=serverAuth"];

const KEYS = {
  rsa: ["rsa:2048"],
  p256: ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
  p384: ["ec", "-pkeyopt", "ec_paramgen_curve:P-384"],
  p521: ["ec", "-pkeyopt", "ec_paramgen_curve:P-521"],
  ed25519: ["ed25519"],
};
const stamp = (days) => new Date(Date.now() + days * 86_400_000).toISOString().replace(/\D/g, "").slice(0, 14) + "Z";

export async function openssl(args, options = {}) {
  const { code, stdout, stderr } = await run(["openssl", ...args], options);
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

/** A temporary folder that can also `issue` certificates. */
export function certificateFolder() {
  const folder = tempFolder();
  let count = 0;

  /** Without `issuer` it signs itself. `days` is when it starts and ends, from now. */
  async function issue(name, { issuer = undefined, extensions = CA, keyType = "p256", days = [-1, 90] } = {}) {
    const id = String(++count);
    const [cwd, caCert, caKey] = ["", "cert.pem", "key.pem"].map((file) => join(folder.path, id, file));
    folder.write(`${id}/index`, "");
    folder.write(
      `${id}/config`,
      `[ca]\ndefault_ca=own\n[own]\ndatabase=index\nnew_certs_dir=.\nrand_serial=yes\ndefault_md=sha256\npolicy=any\n` +
        `[any]\ncommonName=optional\n[extensions]\n${extensions.join("\n")}\n`,
    );
    const request = ["-nodes", "-keyout", caKey, "-out", "csr", "-utf8", "-subj", `/CN=${name}`];
    await openssl(["req", "-newkey", ...KEYS[keyType], ...request], { cwd });
    await openssl([
      ...["ca", "-batch", "-notext", "-config", "config", "-extensions", "extensions", "-in", "csr", "-out", caCert],
      ...["-startdate", stamp(days[0]), "-enddate", stamp(days[1])],
      ...issuer ? ["-cert", issuer.caCert, "-keyfile", issuer.caKey] : ["-selfsign", "-keyfile", caKey],
    ], { cwd });
    return { caCert, caKey, cert: Deno.readTextFileSync(caCert), key: Deno.readTextFileSync(caKey) };
  }

  /** Verifies a chain as Python 3.13 does, against these roots alone. */
  async function verifyStrictly(chain, roots, ...flags) {
    const [leaf, trusted] = [folder.write("chain.pem", chain), folder.write("roots.pem", roots)];
    const trust = ["-trusted", trusted, "-untrusted", leaf];
    await openssl(["verify", "-x509_strict", "-check_ss_sig", "-purpose", "sslserver", ...trust, ...flags, leaf]);
  }

  return { ...folder, home: join(folder.path, "home"), issue, verifyStrictly };
}
