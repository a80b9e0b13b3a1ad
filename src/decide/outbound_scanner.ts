/** Applies the guards to what `decide` has not seen: streamed bodies and WebSocket messages. It also masks. */
import { Buffer } from "node:buffer";
import { isLoginField, isLoginHeader } from "../credentials/names.ts";
import { ScanStream } from "../credentials/scan_stream.ts";
import type { Scanner } from "../credentials/scanner.ts";
import { asStream, isWhole, joined } from "../http/body_stream.ts";
import { encoded, encodingsOf } from "../http/encoding.ts";
import { type Header, type HttpRequest, isGrpc, isNamed } from "../http/message.ts";
import { watchedContent } from "../http/watched_content.ts";
import { filteredFrames } from "../http/websocket.ts";
import { type Decision, type LeakMode, Refusal } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { asUnreadable, BodyView } from "../request/body.ts";
import type { Field } from "../request/fields.ts";
import { bodyLeaks, type Leak, loginFields, maskedBytes } from "../request/leaks.ts";
import type { RequestView } from "../request/view.ts";
import { takesOnlyOurs, withoutForeignFields } from "./foreign.ts";
import { unreadable } from "./guards.ts";
import { LateParameters } from "./late_parameters.ts";
import { isLogin, leakDenial, leakMode } from "./leaks.ts";

/** Told at once, since the origin may answer a request, and so end it, while its body is still being scanned. */
export interface ScanWitness {
  found(leak: Leak): void;
  overrule(decision: Decision): void;
}

export class OutboundScanner {
  readonly mode: LeakMode;
  #scanner: Scanner;

  constructor(
    readonly view: RequestView,
    readonly policy: Policy,
    ruled?: LeakMode,
    readonly witness?: ScanWitness,
  ) {
    this.mode = leakMode(view.url, ruled);
    this.#scanner = view.vault.scanner;
  }

  /** The request as it may be sent. It or its body throws a `Refusal` before a byte of the cause has left. */
  request(original: HttpRequest): HttpRequest | Promise<HttpRequest> {
    const request = this.mode === "mask" && this.view.leaks.length > 0 ? this.#masked(original) : original;
    const { body, trailers } = request;
    if (isWhole(body) && (this.view.held || body.length + trailers.length === 0)) return request;
    const exclusive = takesOnlyOurs(this.view, this.policy);
    const late = LateParameters.of(this.view, this.policy, this.mode);
    if (this.mode === "allow" && !exclusive && !late) return request;
    let scanned: AsyncIterable<Buffer> = isWhole(body) ? asStream(body) : body;
    if (this.mode !== "allow") scanned = this.#withoutLeaks(scanned, request);
    if (exclusive) scanned = withoutForeignFields(scanned, request.headers, this.view);
    if (late) scanned = late.watched(scanned, request.headers);
    scanned = this.#witnessed(scanned);
    // A body that has all come is refused, if at all, before its origin is even dialled.
    if (isWhole(body)) return Array.fromAsync(scanned).then((chunks) => ({ ...request, body: joined(chunks) }));
    return { ...request, body: scanned };
  }

  messages(frames: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    return this.mode === "allow" ? frames : this.#witnessed(filteredFrames(frames, () => this.#scan("messages", true)));
  }

  async *#witnessed(bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    try {
      for await (const chunk of bytes) if (chunk.length > 0) yield chunk;
    } catch (error) {
      const undecoded = asUnreadable(error);
      const refusal = undecoded ? new Refusal(unreadable(this.view, undecoded)) : error;
      if (refusal instanceof Refusal) this.witness?.overrule(refusal.decision);
      throw refusal;
    }
  }

  #scan(place: Leak["in"], maskable: boolean): ScanStream {
    return new ScanStream(this.#scanner, ({ kind }) => {
      this.witness?.found({ kind, in: place });
      if (!maskable || this.mode !== "mask") throw new Refusal(leakDenial({ kind, in: place }));
    });
  }

  async *#withoutLeaks(body: AsyncIterable<Buffer>, { headers, trailers }: HttpRequest): AsyncIterable<Buffer> {
    const compressed = encodingsOf(headers).length > 0;
    const scan = this.#scan("body", !compressed);
    const endsMessage = isGrpc(headers) ? grpcFraming() : undefined;
    for await (const chunk of compressed ? watchedContent(body, headers, this.#scan("body", false)) : body) {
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
    const { held, leaks } = this.view;
    if (!held || !leaks.some((leak) => leak.in === "body")) return { ...request, target, headers };
    const body = encoded(this.#maskedBytes(held.bytes, loginValues(loginFields(held))), headers);
    // What was found only in another reading, such as UTF-16, is still there.
    const left = bodyLeaks(new BodyView(body, headers), this.#scanner).find((leak) => !isLogin(leak, url, this.policy));
    if (left) throw new Refusal(leakDenial(left));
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

const loginValues = (fields: Field[]): string[] =>
  fields.filter(([name]) => isLoginField(name)).flatMap(([, value]) => value ?? []);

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
