import { Buffer } from "node:buffer";
import { createServer } from "node:http";
import { connect } from "node:net";
import { listening, startOrigin } from "../support/origin.ts";

/**
 * An origin under a name of its own, on the usual port. crabtrap reaches it through a parent proxy, which `env` names,
 * so that no name is ever looked up.
 */
export async function startNamedOrigin(host, { secure = true, port = undefined, respond = undefined } = {}) {
  const origin = await startOrigin({ host, secure, respond });
  const relay = (socket, first) => {
    const onward = connect(origin.port, "127.0.0.1").on("error", () => socket.destroy());
    onward.write(first);
    socket.on("close", () => onward.destroy()).pipe(onward).pipe(socket);
  };
  const parent = await listening(
    createServer((request, response) => origin.server.emit("request", request, response))
      .on("connect", (_, socket, first) => {
        socket.write("HTTP/1.1 200 OK\r\n\r\n");
        relay(socket, Buffer.from(first));
      }),
  );
  return {
    server: origin.server,
    requests: origin.requests,
    url: `${secure ? "https" : "http"}://${host}${port ? `:${port}` : ""}`,
    env: { CRABTRAP_UPSTREAM_PROXY: parent.url },
    [Symbol.asyncDispose]: () => Promise.all([origin, parent].map((server) => server[Symbol.asyncDispose]())),
  };
}
