/** The admin port. Anyone who reaches it can connect, and `Deno.serve` can neither bound that nor outlive EMFILE. */
import { getRequestListener } from "@hono/node-server";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { keepListening } from "../accepting.ts";
import { descriptorShares } from "../descriptors.ts";
import { Admission } from "../http/admission.ts";
import { cannotListen } from "./listen.ts";

const REQUEST_MS = 30_000;

/** Returns where it listens. Each client address has a share of the connections. */
export async function listenForAdmins(
  listen: { host: string; port: number },
  fetch: (request: Request) => Promise<Response>,
): Promise<{ host: string; port: number }> {
  const admission = new Admission(descriptorShares().admin);
  const answer = getRequestListener(fetch, { overrideGlobalObjects: false });
  const server = createServer({ requestTimeout: REQUEST_MS, maxHeaderSize: 64 * 1024 }, (request, response) => {
    const { socket } = request;
    if (!admission.isStranger(socket) || admission.seat(socket, socket.remoteAddress ?? "")) answer(request, response);
    else response.writeHead(503, { "Connection": "close", "Retry-After": 1 }).end("Too many connections.\n");
  }).on("connection", (socket) => admission.enter(socket));
  await keepListening(server, listen).catch((error) => Promise.reject(cannotListen(listen, "--admin", error)));
  const { address, port } = server.address() as AddressInfo;
  return { host: address, port };
}
