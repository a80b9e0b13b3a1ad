/** The least that an intercepting proxy costs on our runtime: it ends TLS and passes the bytes on, unread. */
import net from "node:net";
import { join } from "node:path";
import tls from "node:tls";
import { openAuthority } from "../../../src/ca/authority.ts";
import { Interception } from "../../../src/server/interception.ts";
import { freePort, startServer } from "../processes.ts";
import { DENO_RUN } from "./crabtrap.ts";
import type { Peer, Setting } from "./peer.ts";

export async function startRelay({ origin, folder, core }: Setting): Promise<Peer> {
  const port = freePort();
  const settings = JSON.stringify({
    port,
    home: folder,
    to: { host: origin.host, port: origin.port, ca: origin.caPem },
  });
  const server = await startServer([...DENO_RUN, import.meta.filename!, settings], { core, port });
  const caPem = Deno.readTextFileSync(join(folder, "ca.pem"));
  return { ...server, version: `on Deno ${Deno.version.deno}`, route: { origin, proxyPort: port, caPem } };
}

if (import.meta.main) {
  const { port, home, to } = JSON.parse(Deno.args[0]);
  const interception = new Interception(await openAuthority({ home }));
  net.createServer({ noDelay: true }, (plain) => {
    plain.on("error", () => {}).once("data", async () => {
      plain.write("HTTP/1.1 200 Connection established\r\n\r\n");
      const [agent, origin] = [await interception.accept(plain, to.host), tls.connect(to).setNoDelay()];
      agent.pipe(origin).on("error", () => agent.destroy()).pipe(agent);
    });
  }).listen(port, "127.0.0.1");
}
