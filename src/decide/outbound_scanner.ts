/** Keeps credentials from leaving in what `decide` has not seen: streamed bodies and WebSocket messages. It also masks. */
import { Buffer } from "node:buffer";
import { isLogin } from "./leaks.ts";
import { asStream, isWhole, tapped } from "../http/body_stream.ts";
import { decoded, decodedStream, encoded, EncodingError, encodingsOf } from "../http/encoding.ts";
import { type Header, headerValue, type HttpRequest, isNamed } from "../http/message.ts";
import { filteredFrames } from "../http/websocket.ts";
import type { LeakMode } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { BodyView, MAX_BODY_BYTES } from "../request/body.ts";
import { bodyLeaks, type Leak, loginFields, maskedBytes } from "../request/leaks.ts";
import type { RequestView } from "../request/view.ts";
import { isLoginField, isLoginHeader } from "../credentials/names.ts";
import { ScanStream } from "../credentials/scan_stream.ts";
import type { Scanner } from "../credentials/scanner.ts";

/** Compressed bytes stay this far behind the scan, since a decoder takes in a whole block before it gives any out. */
const ENCODED_LAG_BYTES = 2 * 1024 * 1024;

export class LeakFound extends Error {
  constructor(readonly leak: Leak) {
    super(`it carries a credential (${leak.kind})`);
  }
}

export class Screen {
  #scanner: Scanner;

  /** `note` hears of each credential that is found on the way. */
  constructor(
    readonly view: RequestView,
    readonly policy: Policy,
    readonly mode: LeakMode,
    readonly note: (leak: Leak) => void,
  ) {
    this.#scanner = view.vault.scanner;
  }

  /** Its body throws `LeakFound` before a byte of the credential has left. */
  request(request: HttpRequest): HttpRequest {
    if (this.mode === "allow") return request;
    const screened = this.mode === "mask" && this.view.leaks.length > 0 ? this.#masked(request) : request;
    const { body, trailers } = screened;
    const clear = isWhole(body) && (this.view.searched || body.length + trailers.length === 0);
    return clear ? screened : { ...screened, body: this.#streamed(asStream(body), screened) };
  }

  messages(frames: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    return this.mode === "allow" ? frames : filteredFrames(frames, () => this.#scan("messages", true));
  }

  #scan(place: Leak["in"], maskable: boolean): ScanStream {
    return new ScanStream(this.#scanner, ({ kind }) => {
      this.note({ kind, in: place });
      if (!maskable || this.mode !== "mask") throw new LeakFound({ kind, in: place });
    });
  }

  async *#streamed(body: AsyncIterable<Buffer>, { headers, trailers }: HttpRequest): AsyncIterable<Buffer> {
    const encodings = encodingsOf(headers);
    const scan = this.#scan("body", encodings.length === 0);
    const endsMessage = /^application\/grpc/i.test(headerValue(headers, "content-type") ?? "")
      ? grpcFraming()
      : undefined;
    for await (const chunk of encodings.length > 0 ? this.#checkedDecoded(body, encodings) : body) {
      yield scan.push(chunk);
      // The origin may wait for the end of this message before it answers.
      if (endsMessage?.(chunk)) yield scan.end();
    }
    const rest = scan.end();
    const fields = this.#scan("headers", false);
    fields.push(Buffer.from(trailers.join("\n"), "latin1"));
    fields.end();
    yield rest;
  }

  /** The compressed bytes as they came, each well after what it decodes to has been scanned. */
  async *#checkedDecoded(body: AsyncIterable<Buffer>, encodings: string[]): AsyncIterable<Buffer> {
    const scan = this.#scan("body", false);
    const behind: Buffer[] = [];
    let lag = 0;
    const source = tapped(body, (chunk) => {
      behind.push(chunk);
      lag += chunk.length;
      if (lag > MAX_BODY_BYTES) throw new EncodingError("its compressed data goes on without decoding to anything");
    });
    for await (const content of decodedStream(source, encodings)) {
      scan.push(content);
      while (behind.length > 0 && lag - behind[0].length > ENCODED_LAG_BYTES) {
        lag -= behind[0].length;
        yield behind.shift()!;
      }
    }
    scan.end();
    yield* behind;
  }

  #masked(request: HttpRequest): HttpRequest {
    const { url } = this.view;
    const mask = (text: string, logins: string[]): string =>
      this.#maskedBytes(Buffer.from(text, "latin1"), logins).toString("latin1");
    const target = mask(request.target, loginValues([...new URLSearchParams(url.query)]));
    const headers = request.headers.map(([name, value]): Header => {
      const login = isLoginHeader(name) &&
        this.#scanner.find(value).every((finding) => isLogin(finding, url, this.policy));
      return [mask(name, []), login ? value : mask(value, [])];
    });
    if (!isWhole(request.body) || !this.view.leaks.some((leak) => leak.in === "body")) {
      return { ...request, target, headers };
    }
    const content = decoded(request.body, headers, MAX_BODY_BYTES, true);
    const body = encoded(this.#maskedBytes(content, loginValues(loginFields(new BodyView(content, [])))), headers);
    // What was found only in another reading, such as UTF-16, is still there.
    const left = bodyLeaks(new BodyView(body, headers), this.#scanner).find((leak) => !isLogin(leak, url, this.policy));
    if (left) throw new LeakFound(left);
    const resized = headers.map((header): Header =>
      isNamed(header, "content-length") ? [header[0], `${body.length}`] : header
    );
    return { ...request, target, headers: resized, body };
  }

  #maskedBytes(bytes: Buffer, logins: string[]): Buffer {
    return maskedBytes(
      bytes,
      this.#scanner,
      (finding, text) => logins.includes(text) && isLogin(finding, this.view.url, this.policy),
    );
  }
}

const loginValues = (fields: [string, string][]): string[] =>
  fields.filter(([name]) => isLoginField(name)).map(([, value]) => value);

/** Follows gRPC's messages, each of which has a flag and a length before it, and says whether a chunk ends one. */
function grpcFraming(): (chunk: Buffer) => boolean {
  let [prefix, left] = [0, 0];
  return (chunk) => {
    for (let at = 0; at < chunk.length;) {
      if (prefix < 5) {
        left = prefix++ === 0 ? 0 : left * 256 + chunk[at];
        at++;
      } else {
        const taken = Math.min(left, chunk.length - at);
        at += taken;
        left -= taken;
      }
      if (prefix === 5 && left === 0) prefix = 0;
    }
    return prefix === 0;
  };
}
