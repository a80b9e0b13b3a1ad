/** The work on a response before the agent gets it. */
import { Buffer } from "node:buffer";
import { scrubbedText, scrubber, withoutEchoes } from "../credentials/echo.ts";
import type { Scanner } from "../credentials/scanner.ts";
import { WideStream } from "../credentials/wide_stream.ts";
import { causeOf } from "../errors.ts";
import { asStream, isWhole } from "../http/body_stream.ts";
import { decodedStream, encodingsOf } from "../http/encoding.ts";
import {
  type Body,
  carriesBody,
  headerValue,
  type HttpResponse,
  isFramed,
  NO_BODY,
  withoutHeaders,
} from "../http/message.ts";
import { gathered, withLength } from "../http/small_body.ts";
import { isDecodable, observedContent, watchedContent } from "../http/watched_content.ts";
import { filteredFrames } from "../http/websocket.ts";
import { listingHost } from "../policy/pattern.ts";
import { withArchivesSearched } from "../request/archives/body.ts";
import { OriginFailure } from "../upstream/failure.ts";
import type { Permit } from "./authorize.ts";
import { issuing, withLocationSealed } from "./issuing.ts";

const SMALL_BYTES = 256 * 1024;
/** The encoding of such a response is part of a stored object, whose checksum the client compares. */
const AS_STORED = /^(?:x-amz-(?:checksum-|crc32|request-id)|x-goog-hash|content-md5|content-range)/i;

/** Whether the response, interim ones included, must be searched for real values. */
export function mayEcho({ view: { vault, url, method }, attached }: Permit): boolean {
  return attached.length > 0 || (method !== "CONNECT" && listingHost(vault.secrets, url.host).length > 0);
}

const echoesOf = ({ view }: Permit): Scanner => view.vault.keyring!.echoes;

export function inspect(permit: Permit, response: HttpResponse): HttpResponse | Promise<HttpResponse> {
  if (!mayEcho(permit)) return notingSignedText(permit, response);
  return searched(permit, response).catch((error) => {
    permit.context.exchange.hangup.listener?.();
    throw new OriginFailure("The response could hold a secret, and cannot be searched", new Error(causeOf(error)));
  });
}

export function inspectInterim(permit: Permit, response: HttpResponse): HttpResponse {
  return withoutEchoes(response, echoesOf(permit));
}

/** The same for what an origin sends after a WebSocket handshake. */
export function inspectChannel(permit: Permit, bytes: AsyncIterable<Buffer>): Body {
  return mayEcho(permit)
    ? filteredFrames(bytes, () => scrubber(echoesOf(permit)), permit.policy.agent, "server")
    : bytes;
}

async function searched(permit: Permit, original: HttpResponse): Promise<HttpResponse> {
  const echoes = echoesOf(permit);
  // Its headers describe a body that is not there.
  if (!carriesBody(permit.view.method, original.status)) {
    return withoutEchoes(withLocationSealed(permit, original), echoes);
  }
  const response = notingSignedText(
    permit,
    withLocationSealed(permit, withMessagesSearched(permit, decoded(permit, original))),
  );
  const issue = issuing(permit, response);
  // A placeholder of another length than its value can only be put into a body whose length is still open.
  const length = Number(headerValue(response.headers, "content-length"));
  const resizes = length <= SMALL_BYTES && hasOtherLength(permit) && !isFramed(response.headers);
  if ((!issue && !resizes) || isEmpty(response)) return withoutEchoes(response, echoes);
  const body = await gathered(response.body, SMALL_BYTES, resizes ? undefined : issue!.goesOn);
  if (!isWhole(body)) return withoutEchoes({ ...response, body }, echoes);
  const text = scrubbedText(body.toString("latin1"), echoes);
  const shown = Buffer.from(issue?.sealed(text) ?? text, "latin1");
  return {
    ...withoutEchoes({ ...response, headers: withLength(response.headers, shown.length), body: NO_BODY }, echoes),
    body: shown,
  };
}

function hasOtherLength({ attached, view: { vault, url } }: Permit): boolean {
  return attached.some(({ credential }) => !credential) ||
    listingHost(vault.secrets, url.host).some(({ value, placeholder }) => value && value.length !== placeholder.length);
}

const isEmpty = ({ body }: HttpResponse): boolean => isWhole(body) && body.length === 0;

/** A compressed response is passed on decoded, so that an echo can be replaced. A stored object is cut off at one. */
function decoded(permit: Permit, response: HttpResponse): HttpResponse {
  const { headers, body } = response;
  if (isEmpty(response) || headerValue(headers, "content-encoding") === undefined) return response;
  if (headers.some(([name]) => AS_STORED.test(name))) {
    return response.status === 206 || !isDecodable(headers)
      ? response
      : { ...response, body: refusingEchoes(permit, response) };
  }
  const encodings = encodingsOf(headers);
  if (encodings.length === 0) return response;
  const plain = withoutHeaders(headers, "content-encoding", "content-length");
  return { ...response, headers: plain, body: decodedStream(body, encodings) };
}

function refusingEchoes(permit: Permit, { body, headers }: HttpResponse): Body {
  return watchedContent(asStream(body), headers, new WideStream(echoesOf(permit), refuse));
}

function refuse({ kind }: { kind: string }): never {
  throw new Error(`the compressed response holds the secret ${kind}`);
}

/** gRPC and Connect compress each message by itself. Those in gzip are searched as archives are, and cut off at an echo. */
function withMessagesSearched(permit: Permit, response: HttpResponse): HttpResponse {
  const named = headerValue(response.headers, "grpc-encoding") ??
    headerValue(response.headers, "connect-content-encoding");
  const encoding = named?.toLowerCase() ?? "identity";
  if (encoding === "identity" || isEmpty(response)) return response;
  if (encoding !== "gzip") throw new Error("its messages are compressed, and not with gzip");
  const body = withArchivesSearched(asStream(response.body), [], {
    scanner: echoesOf(permit),
    agent: permit.policy.agent,
    found: refuse,
    failed(fault) {
      throw fault;
    },
  });
  return { ...response, body };
}

/** A call whose credentials are masked may be to a model, whose host signs its reasoning. */
function notingSignedText(permit: Permit, response: HttpResponse): HttpResponse {
  const { view: { vault, url, method } } = permit;
  if (method !== "POST" || response.status !== 200 || permit.scanner.mode !== "mask") return response;
  const watcher = vault.keyring!.signed.watcher(url.host, vault.scanner);
  if (isWhole(response.body) && headerValue(response.headers, "content-encoding") === undefined) {
    watcher.push(response.body);
    watcher.end();
    return response;
  }
  return { ...response, body: observedContent(asStream(response.body), response.headers, watcher) };
}
