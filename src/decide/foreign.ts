/** The guard of a secret's hosts, which take no other credential than the policy's own. */
import type { Buffer } from "node:buffer";
import { isForeignField, isForeignHeader } from "../credentials/foreign.ts";
import { isCallerField } from "../credentials/names.ts";
import type { Header } from "../http/message.ts";
import { watchedContent } from "../http/watched_content.ts";
import { type Decision, denial, Refusal } from "../policy/decision.ts";
import { listingHost } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import { type Field, FieldReader, fieldsOf } from "../request/fields.ts";
import type { RequestView } from "../request/view.ts";

export function takesOnlyOurs({ url }: RequestView, policy: Policy): boolean {
  return listingHost(policy.secrets, url.host).some(({ exclusive }) => exclusive);
}

/** It covers the head, and the body if that is held. */
export function refusedAsForeign(request: RequestView, policy: Policy): Decision | undefined {
  if (!takesOnlyOurs(request, policy)) return undefined;
  const { url, headers, held, source, vault } = request;
  if (source.findings) return source.findings.foreignCredential ? foreign(request, "the request") : undefined;
  const own = listingHost(vault.secrets, url.host);
  const header = headers.find((header) => isForeignHeader(header, own));
  if (header) return foreign(request, `the header ${header[0]}`);
  return refusedForFields([...new URLSearchParams(url.query)], "parameter", request) ??
    (held && refusedForFields(fieldsOf(held.bytes, headers, isCallerField), "field", request));
}

/** The same guard for a body that streams. It throws a `Refusal` before the end of such a field has left. */
export async function* withoutForeignFields(
  body: AsyncIterable<Buffer>,
  headers: Header[],
  request: RequestView,
): AsyncIterable<Buffer> {
  const reader = new FieldReader(headers, isCallerField);
  const waiting: Buffer[] = [];
  let refusal: Decision | undefined;
  const check = (fields: Field[]): unknown => refusal ??= refusedForFields(fields, "field", request);
  const watcher = { push: (content: Buffer) => check(reader.push(content)), end: () => check(reader.end()) };
  for await (const chunk of watchedContent(body, headers, watcher)) {
    // The rest is read and not sent: a leak in it comes first, as it does in a body that is held.
    if (refusal) continue;
    waiting.push(chunk);
    if (!reader.inField) yield* waiting.splice(0);
  }
  if (refusal) throw new Refusal(refusal);
  yield* waiting;
}

function refusedForFields(fields: Field[], kind: string, request: RequestView): Decision | undefined {
  const own = listingHost(request.vault.secrets, request.url.host);
  const field = fields.find(([name, value]) => isForeignField(name, value, own));
  return field && foreign(request, field[0] ? `the ${kind} ${field[0]}` : "a part of the body");
}

function foreign({ url }: RequestView, where: string): Decision {
  return denial(
    "foreign_credential",
    `${url.host} takes only the policy's own secret, and ${where} holds another credential. ` +
      'To let others through, give that secret "exclusive: false".',
  );
}
