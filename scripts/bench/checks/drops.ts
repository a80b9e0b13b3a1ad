/** Agents that vanish at seeded, random points. */
import { createHash } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import type { Duplex } from "node:stream";
import tls from "node:tls";
import { connectBytes, requestBytes, requestHead, type Route } from "../client.ts";
import { PATHS } from "../origin.ts";
import { eventually } from "../processes.ts";
import { type Check, exactly, inParallel, under } from "./check.ts";
import { descriptors, residentMb } from "./usage.ts";

const DROPS = 20_000;
const ROUND = 1000;
const WIDTH = 16;
const BODY_BYTES = 128 * 1024;

/** Takes a new connection some way, from 0 to 1, into one phase of its life. */
type Phase = (raw: net.Socket, way: number) => Promise<unknown>;

export const drops: Check = async function* ({ proxy, route }) {
  const all = Object.values(await phases(route));
  const dropMany = (count: number, seed: number): Promise<void> =>
    inParallel(count, WIDTH, async (index) => {
      const dice = createHash("sha256").update(`${seed} ${index}`).digest();
      const raw = net.connect({ host: "127.0.0.1", port: route.proxyPort!, noDelay: true });
      await once(raw, "connect");
      await all[dice.readUint32LE(0) % all.length](raw, dice.readUint16LE(4) / 0xffff);
      if (dice[6] % 2) raw.resetAndDestroy();
      else raw.destroy();
    });
  const held = descriptors(proxy);
  const resident: number[] = [];
  for (let round = 0; round < DROPS / ROUND; round++) {
    await dropMany(ROUND, round);
    resident.push(residentMb(proxy));
  }
  const end = performance.now();
  await eventually(() => Promise.resolve(descriptors(proxy) <= held));
  yield { name: "descriptors left open", value: Math.max(0, descriptors(proxy) - held), target: exactly(0) };
  yield { name: "seconds to close them", value: (performance.now() - end) / 1000, target: under(5) };
  // Memory grows to its working size in the first quarter, and then swings with each collection. A leak lifts its floor.
  const quarter = resident.length / 4;
  const [early, late] = [resident.slice(quarter, 2 * quarter), resident.slice(-quarter)].map((mb) => Math.min(...mb));
  yield { name: "resident at the end, MB", value: late };
  yield { name: "lasting growth, MB", value: late - early, target: under(30) };
};

async function phases({ origin, caPem }: Route): Promise<Record<string, Phase>> {
  const hello = await clientHello(origin.host);
  const get = requestHead(origin, PATHS.brief, 0, [`Range: bytes=0-${BODY_BYTES * 4 - 1}`]);
  const post = requestBytes(origin, PATHS.upload, BODY_BYTES);
  const tunnel = (raw: net.Socket) => (raw.write(connectBytes(origin)), receive(raw, 1));
  const secure = async (raw: net.Socket): Promise<Duplex> => {
    await tunnel(raw);
    const socket = tls.connect({ socket: raw, servername: origin.host, ca: caPem }).on("error", () => {});
    await once(socket, "secureConnect");
    return socket;
  };
  return {
    connect: (raw, way) => sendPart(raw, connectBytes(origin), way),
    async handshake(raw, way) {
      await tunnel(raw);
      await sendPart(raw, hello, way * 2);
      if (way > 0.75) await receive(raw, 1);
    },
    head: async (raw, way) => sendPart(await secure(raw), get, way),
    body: async (raw, way) => sendPart(await secure(raw), post.subarray(0, -1), way),
    async response(raw, way) {
      const socket = await secure(raw);
      socket.write(get);
      await receive(socket, way * BODY_BYTES);
    },
  };
}

function sendPart(socket: Duplex, bytes: Uint8Array, way: number): Promise<unknown> {
  return new Promise((sent) => socket.write(bytes.subarray(0, Math.max(1, bytes.length * way)), sent));
}

function receive(socket: Duplex, bytes: number): Promise<void> {
  return new Promise((resolve, reject) => {
    const count = ({ length }: Uint8Array): void => {
      if ((bytes -= length) > 0) return;
      socket.off("data", count);
      resolve();
    };
    socket.on("data", count).once("close", () => reject(new Error("The proxy closed a connection first.")));
  });
}

/** The first message of a real handshake, so that it can be cut anywhere. */
async function clientHello(servername: string): Promise<Uint8Array> {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  tls.connect({ host: "127.0.0.1", port: listener.addr.port, servername }).on("error", () => {});
  using socket = await listener.accept();
  const bytes = new Uint8Array(16 * 1024);
  return bytes.subarray(0, (await socket.read(bytes))!);
}
