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
  if (!Deno.build.standalone && Deno.build.os === "linux" && !Deno.env.has("DENO_NO_UPDATE_CHECK")) startAgain();
}

/** Deno reads the roots once, at their first use, and goes on without those that it had no descriptor to read. */
export function loadRoots(): void {
  Deno.createHttpClient({}).close();
}

/**
 * A bare `deno run` may have loaded the roots already, for its update check. The same process starts again without
 * that check, and with the variables above. The runtime has no `exec` of its own.
 */
function startAgain(): void {
  Deno.env.set("DENO_NO_UPDATE_CHECK", "1");
  const words = Deno.readFileSync("/proc/self/cmdline");
  const start = Deno.UnsafePointer.value(Deno.UnsafePointer.of(words));
  const addresses = [...words.keys()].filter((at) => !words[at - 1]).map((at) => start + BigInt(at));
  const libc = Deno.dlopen("libc.so.6", { execv: { parameters: ["buffer", "buffer"], result: "i32" } });
  libc.symbols.execv(new TextEncoder().encode(`${Deno.execPath()}\0`), new BigUint64Array([...addresses, 0n]));
  throw new UserError("Cannot start again for --upstream-ca. Set DENO_NO_UPDATE_CHECK=1.");
}
