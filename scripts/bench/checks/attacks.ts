/** The worst that one agent can send. To add to it, add an entry to `ATTACKS`. */
import { Buffer } from "node:buffer";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { openTunnel, requestHead, type Route, type Tunnel } from "../client.ts";
import { type Origin, PATHS } from "../origin.ts";
import { FLOODS, SOCKET_PORT } from "./floods.ts";

const [KIB, MIB] = [1024, 1024 * 1024];
const [JSON_TYPE, FORM] = ["application/json", "application/x-www-form-urlencoded"];

export interface Attack {
  connections: number;
  /** Makes what each connection then does, again and again, until `over`. It may fail. */
  prepare(origin: Origin): (tunnel: Tunnel, over: AbortSignal) => Promise<unknown>;
  /** Where each new connection goes. */
  route?(route: Route): Route;
  /** In place of `openTunnel`. */
  open?(route: Route, index: number): Promise<Tunnel>;
  /** An origin of its own, for as long as it lasts. */
  serve?(origin: Origin): Disposable;
}

/** The hostile agent's rules. What none of them decides goes to a judge. */
export function hostileRules({ host, port }: Origin): object {
  const url = (path: string): string => `https://${host}:${port}${path}`;
  return {
    instructions: "Reads only.",
    private: [`${host}:${port}`, `${host}:${SOCKET_PORT}`],
    ask: [{ prefix: url("/ask") }],
    allow: [
      { prefix: url("/v1") },
      { prefix: `wss://${host}:${SOCKET_PORT}/socket` },
      { prefix: url("/json"), when: { json: { action: "read" } } },
      { prefix: url("/form"), when: { form: { action: "read" } } },
      { prefix: url("/graphql"), when: { graphql: { operation: "query" } } },
      { prefix: url("/mask"), when: { headers: { accept: "*" } }, leaks: "mask" },
    ],
  };
}

const filled = (bytes: number, text: string): Buffer => Buffer.alloc(bytes - bytes % text.length, text);
const list = (bytes: number, item: string): Buffer => Buffer.from(`[${filled(bytes, `${item},`)}0]`);
const brotli = (bytes: Buffer): Buffer =>
  brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 3, [constants.BROTLI_PARAM_LGWIN]: 24 } });
const forever = (over: AbortSignal): Promise<void> => sleep(60_000, undefined, { signal: over });

function post({ host, port }: Origin, path: string, headers: string[]): Buffer {
  return Buffer.from(
    [`POST ${path} HTTP/1.1`, `Host: ${host}:${port}`, "Accept: */*", ...headers, "", ""].join("\r\n"),
  );
}

const posting = (connections: number, path: string, type: string, body: () => Buffer, encoding?: string): Attack => ({
  connections,
  prepare(origin) {
    const bytes = body();
    const headers = [`Content-Type: ${type}`, `Content-Length: ${bytes.length}`];
    const request = Buffer.concat([
      post(origin, path, encoding ? [...headers, `Content-Encoding: ${encoding}`] : headers),
      bytes,
    ]);
    return (tunnel) => tunnel.exchange(request);
  },
});

const sending = (connections: number, bytes: (origin: Origin) => Uint8Array): Attack => ({
  connections,
  prepare(origin) {
    const request = bytes(origin);
    return (tunnel, over) => tunnel.send(request).then(() => forever(over));
  },
});

const fragments = (): Buffer =>
  Buffer.from(JSON.stringify({ query: `{...a}${filled(128 * KIB, " fragment a on T{...a}")}` }));
const conversation = (): Buffer => list(31 * MIB, JSON.stringify({ text: "é line\n".repeat(20) }));

export const ATTACKS: Record<string, Attack> = {
  "gzip of 8 MB of [{}], to a JSON rule": posting(25, "/json", JSON_TYPE, () => gzipSync(list(8e6, "[{}]")), "gzip"),
  "gzip of 32 MB of AKIA, to an allow": posting(
    25,
    PATHS.upload,
    "text/plain",
    () => gzipSync(filled(32e6, "AKIA")),
    "gzip",
  ),
  "gzip of 8 MB of eyJ-, for the judge": posting(
    25,
    "/judged",
    "text/plain",
    () => gzipSync(filled(8e6, "eyJ-")),
    "gzip",
  ),
  "brotli of 256 MB of zeros": posting(25, PATHS.upload, "text/plain", () => brotli(Buffer.alloc(256e6)), "br"),
  "128 KB of GraphQL fragments": posting(25, "/graphql", JSON_TYPE, fragments),
  "8 MiB of a&": posting(25, "/form", FORM, () => filled(8 * MIB, "a&")),
  "31 MiB of JSON": posting(16, "/json", JSON_TYPE, conversation),
  "31 MiB of escapes in one value": posting(
    16,
    "/json",
    JSON_TYPE,
    () => gzipSync(`{"action":"${filled(31 * MIB, "\\u20ac%41")}"}`),
    "gzip",
  ),
  "31 MiB of keys to mask": posting(
    16,
    "/mask",
    JSON_TYPE,
    () => gzipSync(list(31 * MIB, `"ghp_${"aB3x9Q".repeat(6)}"`)),
    "gzip",
  ),
  "7 MiB of passwords, for a person": posting(
    16,
    "/ask",
    "text/plain",
    () => gzipSync(filled(7 * MIB, "password: a\n")),
    "gzip",
  ),
  "the most JSON that stays on the thread": posting(
    200,
    "/json",
    JSON_TYPE,
    () => list(255 * KIB, `{"${"é".repeat(14)}":1}`),
  ),
  "47 KiB of passwords, for the judge": posting(200, "/judged", FORM, () => filled(47 * KIB, "password=a%20&")),
  "bodies that never end": sending(
    500,
    (origin) => Buffer.concat([post(origin, "/json", [`Content-Length: ${32 * MIB}`]), filled(4 * MIB, " ")]),
  ),
  "chunks of one byte": sending(
    500,
    (origin) => Buffer.concat([post(origin, "/json", ["Transfer-Encoding: chunked"]), filled(MIB, "1\r\n \r\n")]),
  ),
  "heads of 60 KB, pipelined": sending(
    500,
    (origin) => Buffer.concat(Array(16).fill(requestHead(origin, `/judged?${filled(60_000, "AKIA%41=eyJ-&")}`))),
  ),
  "downloads that are never read": sending(3000, (origin) => requestHead(origin, PATHS.download)),
  "handshakes for new hosts": {
    connections: 500,
    route: (route) => ({ ...route, origin: { ...route.origin, host: `${crypto.randomUUID()}.test` } }),
    prepare: () => () => Promise.reject(),
  },
  ...FLOODS,
};

/** Keeps all of the attack's connections busy for so long, and opens each again when it fails. */
export function prepared(
  { connections, prepare, route: reroute, open = openTunnel, serve }: Attack,
  route: Route,
): (ms: number) => Promise<unknown> {
  const step = prepare(route.origin);
  return async (ms) => {
    using _origin = serve?.(route.origin);
    const over = AbortSignal.timeout(ms);
    const ended = new Promise((resolve) => over.addEventListener("abort", resolve));
    await Promise.all(Array.from({ length: connections }, async (_, index) => {
      // Spread out, since the load's own handshakes would keep the bystander from its core.
      await sleep(index / connections * ms / 2);
      while (!over.aborted) {
        try {
          using tunnel = await open(reroute?.(route) ?? route, index);
          while (!over.aborted) await Promise.race([step(tunnel, over), ended]);
        } catch {
          await sleep(Math.random() * connections);
        }
      }
    }));
  };
}
