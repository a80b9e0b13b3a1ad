/** Both ends of one HTTP/1 exchange through the proxy, under a test's control. */
import { Buffer } from "node:buffer";
import { head } from "./client.ts";
import { startRawOrigin } from "./origin.ts";
import { allowing, startProxy } from "./proxy.ts";

export const ok = (body = "hello") => `HTTP/1.1 200 OK\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
export const chunk = (text) => `${text.length.toString(16)}\r\n${text}\r\n`;
export const bytes = (text) => Buffer.from(text, "latin1");

/**
 * An origin that calls `answer(path, socket, origin)` at each request line, without waiting for the rest.
 * `received` is all that it has read.
 */
export async function startScripted(answer, options = {}) {
  const origin = await startRawOrigin((socket) =>
    socket.setNoDelay().on("data", (data) => {
      const text = data.toString("latin1");
      origin.received += text;
      for (const [, path] of text.matchAll(/(?<![^\n])[A-Z]+ (\S+) HTTP\/1\.1\r\n/g)) answer(path, socket, origin);
    }), options);
  return Object.assign(origin, { received: "" });
}

/** The real command before a scripted origin. `line` makes a request's head, and `open` a client in a tunnel. */
export async function startWire(secure, answer) {
  const origin = await startScripted(answer, { secure });
  const proxy = await startProxy({ ...allowing(origin), deny: [{ prefix: `${origin.url}/denied` }] });
  return {
    origin,
    proxy,
    open: () => proxy.tunnel(origin),
    line: (start, ...fields) => head(start, `Host: ${origin.authority}`, ...fields),
    async [Symbol.asyncDispose]() {
      await origin[Symbol.asyncDispose]();
      await proxy[Symbol.asyncDispose]();
    },
  };
}
