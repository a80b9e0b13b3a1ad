import { Buffer } from "node:buffer";

/** An agent's side of a connection, for tests that need exact bytes. Text is Latin-1. */
export class RawClient {
  #buffered = Buffer.alloc(0);

  constructor(public connection) {}

  static async connect(port) {
    return new RawClient(await Deno.connect({ hostname: "127.0.0.1", port }));
  }

  async send(data) {
    const bytes = Buffer.from(data, "latin1");
    for (let sent = 0; sent < bytes.length;) sent += await this.connection.write(bytes.subarray(sent));
  }

  async startTls(hostname, caPem, alpnProtocols = undefined) {
    this.connection = await Deno.startTls(this.connection, { hostname, caCerts: [caPem], alpnProtocols });
    return await this.connection.handshake();
  }

  async #more() {
    const chunk = Buffer.allocUnsafe(256 * 1024);
    const size = await this.connection.read(chunk).catch(() => null);
    if (size !== null) this.#buffered = Buffer.concat([this.#buffered, chunk.subarray(0, size)]);
    return size !== null;
  }

  async take(size) {
    while (this.#buffered.length < size) if (!await this.#more()) throw new Error("closed early");
    const taken = this.#buffered.toString("latin1", 0, size);
    this.#buffered = this.#buffered.subarray(size);
    return taken;
  }

  async until(marker) {
    while (!this.#buffered.includes(marker)) if (!await this.#more()) throw new Error("closed early");
    return await this.take(this.#buffered.indexOf(marker) + marker.length);
  }

  /** All that comes until the peer closes. */
  async rest() {
    while (await this.#more());
    return await this.take(this.#buffered.length);
  }

  async head() {
    const text = await this.until("\r\n\r\n");
    const [line, ...fields] = text.slice(0, -4).split("\r\n");
    const headers = fields.map((field) => field.match(/^([^:]+): ?(.*)$/s).slice(1));
    const header = (name) => headers.find(([key]) => key.toLowerCase() === name)?.[1];
    return { text, line, status: Number(line.split(" ")[1]), headers, header };
  }

  /** The next whole response. It throws if that breaks off. */
  async response() {
    const head = await this.head();
    let body = "", trailers = "";
    if (head.header("transfer-encoding")) {
      for (let size; (size = parseInt(await this.until("\r\n"), 16));) body += (await this.take(size + 2)).slice(0, -2);
      for (let line; (line = await this.until("\r\n")) !== "\r\n";) trailers += line;
    } else {
      body = await (head.header("content-length") ? this.take(Number(head.header("content-length"))) : this.rest());
    }
    return { ...head, body, trailers };
  }

  /** Sends a request and returns its response. */
  async ask(data) {
    await this.send(data);
    return await this.response();
  }

  [Symbol.dispose]() {
    this.connection[Symbol.dispose]();
  }
}

/** A request's head, from its first line and its header lines. */
export const head = (line, ...fields) => [`${line} HTTP/1.1`, ...fields, "", ""].join("\r\n");

export const basic = (login) => `Basic ${btoa(login)}`;
