/** Connects to a Postgres server. The driver's own TLS would take a forged certificate, and wait for good on silence. */
import { Buffer } from "node:buffer";
import { createPrivateKey } from "node:crypto";
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import tls from "node:tls";
import { certificateFault } from "./server_certificate.ts";
import { type ServerUrl, SYSTEM } from "./server_url.ts";

const SSL_REQUEST = Buffer.from([0, 0, 0, 8, 4, 210, 22, 47]);

type Place = { host: string; port: number } | { path: string };

export class ServerSilent extends Error {
  override message = "it has stopped answering";
}

export async function connectToServer(place: Place, url: ServerUrl, silenceMs: number): Promise<Socket> {
  const plain = connect("path" in place ? place : { host: url.address ?? place.host, port: place.port, noDelay: true });
  const signal = AbortSignal.timeout(url.connectSeconds * 1000 || silenceMs);
  let connected = false;
  try {
    await once(plain.on("error", () => {}), "connect", { signal });
    connected = true;
    // libpq never uses TLS on a Unix socket.
    const socket = "path" in place || url.tls === "never" ? plain : await secured(plain, place.host, url, signal);
    const timer = setTimeout(() => socket.destroy(new ServerSilent()), silenceMs);
    return socket.on("data", () => timer.refresh()).on("close", () => clearTimeout(timer));
  } catch (error) {
    plain.destroy();
    if (signal.aborted) throw new ServerSilent();
    if (!connected || url.tls !== "if offered") throw error;
    return await connectToServer(place, { ...url, tls: "never" }, silenceMs);
  }
}

/** Returns the plain socket itself where the server has no TLS, and may go without. */
async function secured(plain: Socket, host: string, url: ServerUrl, signal: AbortSignal): Promise<Socket> {
  if (!url.direct) {
    const hungUp = (): unknown => plain.emit("error", new Error("it closed the connection"));
    plain.once("end", hungUp).write(SSL_REQUEST);
    const answer = String((await once(plain, "data", { signal }))[0]);
    plain.off("end", hungUp);
    if (answer === "N" && url.tls === "if offered") return plain;
    // More than the one byte would be text that someone has put in front of the handshake.
    if (answer !== "S") throw new Error("it does not offer TLS, which sslmode requires");
  }
  const { roots, client } = url;
  const socket = tls.connect({
    socket: plain,
    host,
    servername: url.sendsName && !isIP(host) ? host : undefined,
    ALPNProtocols: ["postgresql"],
    ca: roots === SYSTEM ? undefined : roots,
    cert: client?.cert,
    key: client && createPrivateKey(client).export({ type: "pkcs8", format: "pem" }),
    minVersion: url.minVersion as tls.SecureVersion,
    maxVersion: url.maxVersion as tls.SecureVersion,
    // Both are checked below, before anything is sent.
    rejectUnauthorized: false,
    checkServerIdentity: () => undefined,
  });
  await once(socket.on("error", () => {}), "secureConnect", { signal });
  const fault = roots !== undefined && await certificateFault(socket, roots, url.checksName ? host : undefined);
  if (fault) throw new Error(`its certificate ${fault}`);
  return socket;
}
