/** The proxy leans on parts of Deno that no version promises. On one that it was not tested with, it tries them first. */
import { Buffer } from "node:buffer";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { causeOf, UserError } from "../errors.ts";
import { within } from "../http/deadline.ts";

const TESTED = "2.9.6";
const PATIENCE_MS = 10_000;

/** Each says whether its part works as the workarounds expect. */
const CHECKS: Record<string, () => Promise<boolean>> = {
  "HTTP parser": async () => {
    const { Parser } = await import("../http/parser.ts");
    const seen: unknown[] = [];
    new Parser("REQUEST", {
      begin() {},
      head: ({ method, target, headers, keepAlive }) => (seen.push(method, target, headers[0], keepAlive), "as framed"),
      body: (chunk) => seen.push(chunk),
      end: (trailers) => seen.push(trailers),
    }).feed(Buffer.from("QUERY /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nb\r\n0\r\nC: d\r\n\r\n"));
    return seen.join() === "QUERY,/a,Transfer-Encoding,chunked,true,b,C,d";
  },
  "locks between threads": () => Promise.resolve("locks" in navigator),
  "sockets": checkSockets,
};

export async function checkRuntime(version: string = Deno.version.deno): Promise<void> {
  if (version === TESTED) return;
  for (const [part, check] of Object.entries(CHECKS)) {
    const result = await within(PATIENCE_MS, check()).catch(causeOf);
    if (result === true) continue;
    throw new UserError(
      `Deno ${version} differs in its ${part} from what crabtrap relies on${result ? ` (${result})` : ""}. ` +
        `Run crabtrap on Deno ${TESTED}.`,
    );
  }
}

/** Intercepts one connection on loopback, as the proxy does. */
async function checkSockets(): Promise<boolean> {
  const [
    { connect, createServer },
    tls,
    { pollAgain },
    x509,
    { plainSocket, wasReset },
    { Interception },
    { X509Certificate },
  ] = await Promise.all([
    import("node:net"),
    import("node:tls"),
    import("../accepting.ts"),
    import("../ca/x509.ts"),
    import("../http/sockets.ts"),
    import("../server/interception.ts"),
    import("node:crypto"),
  ]);
  const key = x509.newKey();
  const certPem = x509.rootCertificate(key);
  const issuer = x509.issuerOf(new X509Certificate(certPem), key);
  const interception = new Interception({ mint: (host: string) => x509.mintLeaf(issuer, host) } as never);
  using open = new DisposableStack();
  const server = open.adopt(createServer().listen(0, "127.0.0.1"), (server) => server.close());
  await once(server, "listening");
  const plain = open.adopt(connect((server.address() as AddressInfo).port, "127.0.0.1"), (socket) => socket.destroy());
  const [[raw]] = await Promise.all([once(server, "connection"), once(plain, "connect")]);
  open.defer(() => raw.destroy());
  const client = tls.connect({ socket: plain, host: "localhost", rejectUnauthorized: false }).on("error", () => {});
  const [secure] = await Promise.all([interception.accept(raw, "localhost"), once(client, "secureConnect")]);
  secure.pause();
  client.write("a");
  const [data] = await once(secure.resume(), "data");
  // A certificate from an unknown CA must not pass for verified.
  return String(data) === "a" && !client.authorized && plainSocket(secure) === raw && !wasReset(secure) &&
    pollAgain(server) === 0;
}
