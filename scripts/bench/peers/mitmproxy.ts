/** mitmproxy with no addon and no output, streaming large bodies. */
import { join } from "node:path";
import { findProgram, freePort, outputOf, startServer } from "../processes.ts";
import type { Peer, Setting } from "./peer.ts";

export async function startMitmproxy({ origin, folder, core }: Setting): Promise<Peer> {
  const mitmdump = findProgram("mitmdump");
  const version = (await outputOf([mitmdump, "--version"])).match(/Mitmproxy: (\S+)/)![1];
  const port = freePort();
  const originCa = join(folder, "origin-ca.pem");
  Deno.writeTextFileSync(originCa, origin.caPem);
  const settings = {
    confdir: folder,
    listen_host: "127.0.0.1",
    listen_port: port,
    ssl_verify_upstream_trusted_ca: originCa,
    stream_large_bodies: "64k",
  };
  const flags = Object.entries(settings).flatMap(([name, value]) => ["--set", `${name}=${value}`]);
  const server = await startServer([mitmdump, "--quiet", ...flags], { core, port });
  const caPem = Deno.readTextFileSync(join(folder, "mitmproxy-ca-cert.pem"));
  return { ...server, version, route: { origin, proxyPort: port, caPem } };
}
