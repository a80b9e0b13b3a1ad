/** Ten minutes of mixed traffic at a light, fixed pace, with faults, to show what is never given back. */
import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import tls from "node:tls";
import postgres from "postgres";
import { trustedKeys } from "../../../src/audit/seal_files.ts";
import { verifyLog } from "../../../src/audit/verify.ts";
import { connectBytes, openTunnel, requestBytes, requestHead, type Route, type Tunnel } from "../client.ts";
import { PATHS } from "../origin.ts";
import { eventually } from "../processes.ts";
import { median } from "../scenarios.ts";
import { type Check, exactly, type Figure, under } from "./check.ts";
import { Outages } from "./outages.ts";
import { descriptors, residentMb } from "./usage.ts";

const SOAK_MS = 600_000;
const SAMPLE_MS = 3000;
const CLIENTS = 10;
const PER_SECOND = 200;
/** Each quarter has a crash and a freeze of the database. A freeze outlasts the loader's patience. */
const OUTAGE_MS = SOAK_MS / 30;
const UPTIME_MS = SOAK_MS / 8 - OUTAGE_MS;

export const soak: Check = async function* ({ proxy, route, home }) {
  await using running = new AsyncDisposableStack();
  const outages = running.use(new Outages(home));
  const samples: [resident: number, descriptors: number][] = [];
  running.adopt(setInterval(() => samples.push([residentMb(proxy), descriptors(proxy)]), SAMPLE_MS), clearInterval);
  const start = performance.now();
  const goesOn = (): boolean => performance.now() - start < SOAK_MS;
  let [sent, resets] = [0, 0];

  async function client(): Promise<void> {
    using tunnel = await openTunnel(route);
    while (goesOn()) {
      const index = sent++;
      await delay(Math.max(0, start + index * 1000 / PER_SECOND - performance.now()));
      await send(route, tunnel, index);
    }
  }
  async function resetter(): Promise<void> {
    for (let round = 0; goesOn(); round++, await delay(500)) resets += await resetStreams(route, round);
  }
  async function database(): Promise<void> {
    for (let round = 0; round < 8; round++) {
      await delay(UPTIME_MS / 2);
      await (round % 2 ? outages.freeze(OUTAGE_MS) : outages.crash(OUTAGE_MS));
      await delay(UPTIME_MS / 2);
    }
  }
  await Promise.all([...Array.from({ length: CLIENTS }, client), resetter(), database()]);

  yield* growth("resident MB", samples.map(([resident]) => resident), 10);
  yield* growth("descriptors", samples.map(([, count]) => count), 10);
  const sql = running.adopt(postgres(outages.url, { max: 1 }), (sql) => sql.end());
  const counts = async () =>
    (await sql`
      select count(*) filter (where url not like '%?reset')::int as whole, count(*) filter (where url like '%?reset')::int as reset,
        count(*) filter (where duration_ms is null)::int as unfinished from crabtrap.records`)[0];
  // One request comes before every check.
  await eventually(() => counts().then(({ whole, unfinished }) => whole > sent && unfinished === 0));
  const { whole, reset, unfinished } = await counts();
  yield { name: "requests", value: sent };
  yield { name: "requests without their record", value: sent + 1 - whole, target: exactly(0) };
  yield { name: "HTTP/2 streams reset", value: resets };
  yield { name: "records of those", value: reset };
  yield { name: "records without an outcome", value: unfinished, target: exactly(0) };
  const { fault_count } = await verifyLog(sql, { keys: new Set(trustedKeys(home)), heads: [] });
  yield { name: "faults in the seals", value: fault_count, target: exactly(0) };
};

/** Memory grows to its working size in the first quarter. */
function* growth(name: string, samples: number[], limit: number): Iterable<Figure> {
  const quarter = samples.length >> 2;
  const quarters = [0, 1, 2, 3].map((at) => median(samples.slice(at * quarter, (at + 1) * quarter)));
  for (const [at, value] of quarters.entries()) yield { name: `median ${name} in quarter ${at + 1}`, value };
  yield { name: `lasting growth, ${name}`, value: quarters[3] - quarters[1], target: under(limit) };
}

/** One stream is reset at once, one in its upload and one in its download. The client leaves during a fourth. */
async function resetStreams({ origin, proxyPort, caPem }: Route, round: number): Promise<number> {
  const plain = net.connect(proxyPort!, "127.0.0.1").on("error", () => {});
  plain.write(connectBytes(origin));
  await once(plain, "data");
  const socket = tls.connect({ socket: plain, servername: origin.host, ca: caPem, ALPNProtocols: ["h2"] });
  await once(socket, "secureConnect");
  const session = http2.connect(`https://${origin.host}:${origin.port}`, { createConnection: () => socket });
  const open = (method: string, path: string) =>
    session.request({ ":method": method, ":path": `${path}?reset` }).on("error", () => {});
  await once(session.on("error", () => {}), "connect");
  open("GET", PATHS.small).close(http2.constants.NGHTTP2_CANCEL);
  const upload = open("POST", PATHS.upload);
  upload.write("some plain text\n".repeat(100));
  const downloads = [open("GET", PATHS.download), open("GET", PATHS.download)];
  await Promise.all(downloads.map((stream) => once(stream, "response")));
  for (const stream of [upload, downloads[0]]) stream.close(http2.constants.NGHTTP2_CANCEL);
  await delay(20);
  if (round % 2) plain.resetAndDestroy();
  else plain.destroy();
  return 4;
}

/** Of each hundred: a denial, a new tunnel, two large POSTs and twenty small ones. No URL comes twice. */
async function send(route: Route, kept: Tunnel, index: number): Promise<unknown> {
  const kind = index % 100;
  if (kind === 0) return await denied(route, `${PATHS.unruled}/${index}`);
  using fresh = kind === 1 ? await openTunnel(route) : undefined;
  const bytes = kind % 50 === 2 ? 100_000 : kind % 5 === 3 ? 1000 : 0;
  const request = requestBytes(route.origin, `${bytes ? PATHS.upload : PATHS.small}?page=${index}`, bytes);
  return await (fresh ?? kept).exchange(request);
}

async function denied(route: Route, path: string): Promise<void> {
  using tunnel = await openTunnel(route);
  const answer = await tunnel.exchange(requestHead(route.origin, path)).catch((error) => error.message);
  if (!/HTTP\/1\.1 403/.test(answer)) throw new Error(`A request was not denied: ${answer}`);
}
