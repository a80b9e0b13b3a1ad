/** Squid, bumping every tunnel, with no log, no cache and no rules. */
import { join } from "node:path";
import { openAuthority } from "../../../src/ca/authority.ts";
import { homeCaFiles } from "../../../src/ca/home.ts";
import { findProgram, freePort, MissingProgram, outputOf, startServer, unprivileged } from "../processes.ts";
import type { Peer, Setting } from "./peer.ts";

/** With `peeks` it pins a connection to the origin for each tunnel, which is faster for some loads and slower for others. */
export async function startSquid({ origin, folder, core }: Setting, peeks: boolean): Promise<Peer> {
  const squid = findProgram("squid");
  const about = await outputOf([squid, "-v"]);
  if (!about.includes("--with-openssl")) {
    throw new MissingProgram("This Squid cannot bump TLS; install squid-openssl with scripts/bench/install.sh.");
  }
  const port = freePort();
  const [home, own] = [join(folder, "ca"), join(folder, "squid")];
  const { certPem } = await openAuthority({ home });
  const user = unprivileged(own);
  Deno.writeTextFileSync(join(own, "ca.pem"), certPem + Deno.readTextFileSync(homeCaFiles(home).keyPath));
  Deno.writeTextFileSync(join(own, "origin-ca.pem"), origin.caPem);
  Deno.writeTextFileSync(join(own, "squid.conf"), configuration(own, port, peeks));
  const command = [squid, "-N", "-n", `bench${port}`, "-f", join(own, "squid.conf")];
  const server = await startServer(command, { core, port, ...user });
  return { ...server, version: about.match(/Version (\S+)/)![1], route: { origin, proxyPort: port, caPem: certPem } };
}

function configuration(folder: string, port: number, peeks: boolean): string {
  return `
http_port 127.0.0.1:${port} ssl-bump tls-cert=${folder}/ca.pem generate-host-certificates=on
sslcrtd_program /usr/lib/squid/security_file_certgen
sslcrtd_children 1
${peeks ? "acl first at_step SslBump1\nssl_bump peek first" : ""}
ssl_bump bump all
tls_outgoing_options cafile=${folder}/origin-ca.pem
http_access allow all

cache deny all
cache_mem 0
access_log none
cache_log /dev/null
via off
forwarded_for transparent
client_db off
read_ahead_gap 256 KB
# With the default of 512 KB, Squid 5 resets a fast upload part of the way through.
client_request_buffer_max_size 32 MB
max_filedescriptors 4096

# It asks nothing of the network: the origin's name is in /etc/hosts.
visible_hostname localhost
pinger_enable off
netdb_filename none
pid_filename none
shutdown_lifetime 0 seconds
`;
}
