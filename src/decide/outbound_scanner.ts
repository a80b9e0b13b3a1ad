/** Applies the guards to what `decide` has not seen: streamed bodies and WebSocket messages. It also masks. */
import { Buffer } from "node:buffer";
import { unescaped } from "../credentials/escapes.ts";
import { masked } from "../credentials/mask.ts";
import { isLoginField, isLoginHeader } from "../credentials/names.ts";
import type { Finding, Scanner } from "../credentials/scanner.ts";
import { WideStream } from "../credentials/wide_stream.ts";
import { asStream, isWhole, joined } from "../http/body_stream.ts";
import { decodedStream, encoded, encodingsOf } from "../http/encoding.ts";
import { grpcFraming } from "../http/grpc_framing.ts";
import { type Header, headerValue, type HttpRequest, isGrpc, withoutHeaders } from "../http/message.ts";
import { withLength } from "../http/small_body.ts";
import { isDecodable, watchedContent } from "../http/watched_content.ts";
import { filteredFrames } from "../http/websocket.ts";
import { type Decision, denial, type LeakMode, Refusal, TRY_AGAIN } from "../policy/decision.ts";
import type { Policy } from "../policy/policy.ts";
import { withArchivesSearched } from "../request/archives/body.ts";
import { asUnreadable, type BodyView, type UnreadableBody } from "../request/body.ts";
import type { Field } from "../request/fields.ts";
import { PushView } from "../request/git/push.ts";
import { type Leak, leakOf, loginFields, logsInByPath } from "../request/leaks.ts";
import type { RequestView } from "../request/view.ts";
import { NOBODY, paced } from "../turns.ts";
import { checksFields, withoutForeignFields } from "./foreign.ts";
import { unreadable } from "./guards.ts";
import { LateParameters } from "./late_parameters.ts";
import { fateOf, leakDenial, leakMode } from "./leaks.ts";

const PIECE_BYTES = 64 * 1024;
const NO_MEMORY = denial("unavailable", "There is no memory now in which to mask the request.", TRY_AGAIN);

/** Told at once, since the origin may answer a request, and so end it, while its body is still being scanned. */
export interface ScanWitness {
  found(leak: Leak): void;
  overrule(decision: Decision): void;
}

export class OutboundScanner {
  readonly mode: LeakMode;
  /** Under `leaks: allow` it finds only the values of secrets, and there is none without those. */
  readonly #scanner?: Scanner;
  readonly #agent: string;

  constructor(readonly view: RequestView, readonly policy: Policy, ruled?: LeakMode, readonly witness?: ScanWitness) {
    const { url, vault: { scanner }, source } = view;
    this.mode = leakMode(url, ruled);
    this.#scanner = this.mode !== "allow" ? scanner : scanner.known.length > 0 ? scanner.withoutFormats : undefined;
    this.#agent = source.claim?.agent ?? NOBODY;
  }

  /** The request as it may be sent. It or its body throws a `Refusal` before a byte of the cause has left. */
  request(original: HttpRequest): HttpRequest | Promise<HttpRequest> {
    const { held, leaks } = this.view;
    const maskable = this.mode === "mask" ? leaks.filter(({ issuers }) => !issuers) : [];
    const request = maskable.some((leak) => leak.in !== "body") ? this.#withHeadMasked(original) : original;
    const { body, trailers } = request;
    if (held instanceof PushView) return request;
    if (held && isWhole(body) && maskable.some((leak) => leak.in === "body")) {
      return this.#withBodyMasked(request, held);
    }
    if (isWhole(body) && (held || body.length + trailers.length === 0)) return request;
    const exclusive = checksFields(this.view, this.policy);
    const late = LateParameters.of(this.view, this.policy, this.mode);
    if (!this.#scanner && !exclusive && !late) return request;
    let scanned: AsyncIterable<Buffer> = isWhole(body) ? this.#pieces(asStream(body), body.length) : body;
    if (this.#scanner) scanned = this.#withoutLeaks(scanned, request);
    if (exclusive) scanned = withoutForeignFields(scanned, request.headers, this.view);
    if (late) scanned = late.watched(scanned, request.headers);
    scanned = this.#witnessed(scanned);
    // A body that has all come is refused, if at all, before its origin is even dialled.
    if (isWhole(body)) return Array.fromAsync(scanned).then((chunks) => ({ ...request, body: joined(chunks) }));
    return { ...request, body: scanned };
  }

  messages(frames: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    if (!this.#scanner) return frames;
    return this.#witnessed(filteredFrames(frames, () => this.#scan("messages", true), this.#agent));
  }

  /** A few pieces take less time than the turns between them. */
  #pieces(bytes: AsyncIterable<Buffer>, length: number = Infinity): AsyncIterable<Buffer> {
    return length > 4 * PIECE_BYTES ? paced(bytes, this.#agent, PIECE_BYTES) : bytes;
  }

  async *#witnessed(bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    try {
      for await (const chunk of bytes) if (chunk.length > 0) yield chunk;
    } catch (error) {
      const undecoded = asUnreadable(error);
      const refusal = undecoded ? new Refusal(unsearchable(this, undecoded)) : error;
      if (refusal instanceof Refusal) this.witness?.overrule(refusal.decision);
      throw refusal;
    }
  }

  /** `met` gathers the kinds that it finds. `logins` are values that `decide` has let log in. */
  #scan(place: Leak["in"], maskable: boolean, logins: string[] = [], met = new Set<string>()): WideStream {
    const { url, vault } = this.view;
    const told = new Set<string>();
    return new WideStream(this.#scanner!, (finding, bytes, start, end) => {
      met.add(finding.kind);
      if (logins.length > 0 && isAmong(logins, bytes, start, end)) return "keep";
      const leak = leakOf(finding, place);
      const fate = fateOf(leak, url, this.policy, this.mode);
      if (fate === "masked" && !finding.secret && vault.keyring?.signed.has(url.host, bytes, start, end)) return "keep";
      if (fate === "masked" && maskable) leak.masked = true;
      if (told.size < told.add(leak.kind).size) this.witness?.found(leak);
      if (fate === "sent") return "keep";
      if (!leak.masked) throw new Refusal(leakDenial(leak, url));
    });
  }

  async *#withoutLeaks(body: AsyncIterable<Buffer>, { headers, trailers }: HttpRequest): AsyncIterable<Buffer> {
    // `leaks: allow` is how an encoding that cannot be undone is let through.
    const compressed = this.mode === "allow" ? isDecodable(headers) : encodingsOf(headers).length > 0;
    const scan = this.#scan("body", !compressed);
    const endsMessage = isGrpc(headers) ? grpcFraming() : undefined;
    const opened = this.#withArchivesSearched(body, compressed ? headers : withoutHeaders(headers, "content-encoding"));
    const watched = compressed ? watchedContent(opened, headers, this.#scan("body", false)) : opened;
    for await (const chunk of watched) {
      yield scan.push(chunk);
      // The origin may wait for the end of this message before it answers.
      if (endsMessage?.(chunk)) yield scan.end();
    }
    const rest = scan.end();
    if (trailers.length > 0) {
      const fields = this.#scan("headers", false);
      fields.push(Buffer.from(trailers.join("\n"), "latin1"));
      fields.end();
    }
    yield rest;
  }

  #withArchivesSearched(body: AsyncIterable<Buffer>, headers: Header[]): AsyncIterable<Buffer> {
    const { view, policy, mode } = this;
    return withArchivesSearched(body, headers, {
      scanner: this.#scanner!,
      agent: this.#agent,
      found: (leak) => {
        this.witness?.found(leak);
        if (fateOf(leak, view.url, policy, mode) !== "sent") throw new Refusal(leakDenial(leak, view.url));
      },
      failed: (fault) => {
        if (mode !== "allow") throw new Refusal(unsearchable(this, fault));
      },
    });
  }

  /** `decide` has refused every login that may not be sent. */
  #withHeadMasked(request: HttpRequest): HttpRequest {
    const { path, query } = this.view.url;
    const mask = (text: string, place: Leak["in"], isLogin = (_: Finding, _bytes: Buffer) => false): string => {
      const bytes = Buffer.from(text, "latin1");
      const findings = this.#scanner!.find(bytes).filter((finding) => !isLogin(finding, bytes));
      for (const finding of findings) this.witness?.found({ ...leakOf(finding, place), masked: true });
      return masked(bytes, findings).toString("latin1");
    };
    const logins = loginValues([...new URLSearchParams(query)]);
    return {
      ...request,
      target: mask(path, "URL", logsInByPath) +
        mask(query, "URL", ({ start, end }, bytes) => isAmong(logins, bytes, start, end)),
      headers: request.headers.map((
        [name, value],
      ) => [mask(name, "headers"), isLoginHeader(name) ? value : mask(value, "headers")]),
    };
  }

  async #withBodyMasked(request: HttpRequest, held: BodyView): Promise<HttpRequest> {
    const { body, headers } = request;
    const { url, leaks, source } = this.view;
    const met = new Set<string>();
    const hasLogin = leaks.some((leak) => leak.in === "body" && leak.issuers);
    const scan = this.#scan("body", true, hasLogin ? loginValues(loginFields(held)) : [], met);
    const content = this.#pieces(asStream(decodedStream(body, encodingsOf(headers))));
    const chunks = await Array.fromAsync(content, (chunk) => {
      if (source.claim?.take(2 * chunk.length) === false) throw new Refusal(NO_MEMORY);
      return scan.push(chunk);
    });
    const sent = await encoded(joined([...chunks, scan.end()]), headers);
    // What was found only in another reading, such as a file in an archive, is still there.
    const left = leaks.find((leak) => leak.in === "body" && !met.has(leak.kind));
    if (left) throw new Refusal(leakDenial(left, url));
    return { ...request, headers: withLength(headers, sent.length), body: sent };
  }
}

export const UNSEARCHED_ADVICE = 'An allow rule for it can say "leaks: allow".';

/** Whether `leaks: allow` is enough for a body that cannot be searched. The other watches still undo its encoding. */
export function passesUnsearched(view: RequestView, policy: Policy): boolean {
  const { held, headers, vault } = view;
  if (held || headerValue(headers, "content-encoding") === undefined) return true;
  const searchedForSecrets = vault.scanner.known.length > 0 && isDecodable(headers);
  return !searchedForSecrets && !checksFields(view, policy) && !LateParameters.of(view, policy, "allow");
}

function unsearchable({ view, policy, mode }: OutboundScanner, fault: UnreadableBody): Decision {
  const decision = unreadable(view, fault);
  if (mode === "allow" || !passesUnsearched(view, policy)) return decision;
  return { ...decision, reason: `${decision.reason} ${UNSEARCHED_ADVICE}` };
}

const loginValues = (fields: Field[]): string[] =>
  fields.filter(([name]) => isLoginField(name)).flatMap(([, value]) => value?.replace(/=+$/, "") ?? []);

const isAmong = (values: string[], bytes: Buffer, start: number, end: number): boolean =>
  values.includes(unescaped(bytes.subarray(start, end)));
