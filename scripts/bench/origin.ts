/** The origin: nginx over TLS on loopback. */
import { join } from "node:path";
import { openAuthority } from "../../src/ca/authority.ts";
import { findProgram, freePort, type Server, startServer } from "./processes.ts";

export const SMALL_BYTES = 1024;
export const LARGE_BYTES = 16 * 1024 * 1024;
export const HUGE_BYTES = 2e9;
export const PATHS = {
  small: "/v1/small",
  download: "/v1/large",
  upload: "/v1/upload",
  /** Takes a prompt, and answers as a model does. */
  prompt: "/v1/messages",
  /** The same, where a rule holds the prompt and reads its JSON, as the presets for models do. */
  heldPrompt: "/v1/held/v1/messages",
  huge: "/v1/huge",
  /** Streams the request to whoever listens on `relaySocket`. */
  relay: "/v1/relay",
  /** As `download`, on a connection that the origin closes after an idle second. */
  brief: "/v1/brief",
  /** As `small`, where no rule matches. */
  unruled: "/v2/small",
};

const REPLY = { type: "message", model: "example", usage: { input_tokens: 50_000, output_tokens: 100 } };

export interface Origin extends Server {
  host: string;
  port: number;
  caPem: string;
  relaySocket: string;
  /** A certificate from the same CA, for an origin that a check serves itself. */
  mint(host: string): { cert: string; key: string };
}

export async function startOrigin(folder: string, core: number): Promise<Origin> {
  const [host, port] = ["localhost", freePort()];
  const authority = await openAuthority({ home: join(folder, "ca") });
  const { cert, key } = authority.mint(host);
  Deno.chmodSync(folder, 0o755);
  Deno.writeTextFileSync(join(folder, "origin.pem"), cert + key, { mode: 0o600 });
  Deno.writeFileSync(join(folder, "large"), new Uint8Array(LARGE_BYTES).fill(120));
  Deno.writeTextFileSync(join(folder, "huge"), "");
  Deno.truncateSync(join(folder, "huge"), HUGE_BYTES);
  const relaySocket = join(folder, "relay.sock");
  Deno.writeTextFileSync(join(folder, "nginx.conf"), configuration(folder, port, relaySocket));
  const command = [findProgram("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"];
  const server = await startServer(command, { core, port });
  return { ...server, host, port, caPem: authority.certPem, relaySocket, mint: (name) => authority.mint(name) };
}

function configuration(folder: string, port: number, relaySocket: string): string {
  const sink = `unix:${folder}/sink.sock`;
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  return `
    daemon off;
    master_process off;
    pid nginx.pid;
    events { worker_connections 4096; }
    http {
      access_log off;
      keepalive_requests 100000000;
      default_type text/plain;
      ${temporary.join(" ")}
      server {
        listen 127.0.0.1:${port} ssl;
        ssl_protocols TLSv1.3;
        ssl_certificate origin.pem;
        ssl_certificate_key origin.pem;
        location = ${PATHS.small} { return 200 "${"x".repeat(SMALL_BYTES)}"; }
        location = ${PATHS.unruled} { return 200 "${"x".repeat(SMALL_BYTES)}"; }
        location = ${PATHS.download} { alias ${folder}/large; output_buffers 2 256k; }
        location = ${PATHS.huge} { alias ${folder}/huge; output_buffers 2 256k; }
        location = ${PATHS.brief} { alias ${folder}/large; keepalive_timeout 1s; }
        location = ${PATHS.relay} {
          client_max_body_size 0;
          client_body_buffer_size 256k;
          proxy_request_buffering off;
          proxy_pass http://unix:${relaySocket};
        }
        # "return" would answer before the body has come. Passing the request on makes nginx read it all first.
        location ~ ^(${PATHS.upload}|${PATHS.prompt}|${PATHS.heldPrompt})$ {
          client_max_body_size 0;
          client_body_buffer_size ${LARGE_BYTES * 2};
          proxy_pass_request_body off;
          proxy_set_header Content-Length "";
          proxy_pass http://${sink};
        }
      }
      server { listen ${sink}; return 200 '${JSON.stringify(REPLY)}'; }
    }`;
}
