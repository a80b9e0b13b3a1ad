/** The guard of a secret's hosts, which take no other credential than the policy's own, and hand out none that lasts. */
import type { Buffer } from "node:buffer";
import { LASTING_ACTIONS } from "../credentials/aws/handed_out.ts";
import { type Signature, signatureOf } from "../credentials/aws/signature.ts";
import { isForeignField, isForeignHeader, isForeignPath } from "../credentials/foreign.ts";
import { isCallerField } from "../credentials/names.ts";
import type { Secret } from "../credentials/vault.ts";
import { type Header, headerValue, isNamed } from "../http/message.ts";
import { watchedContent } from "../http/watched_content.ts";
import { type Decision, denial, Refusal } from "../policy/decision.ts";
import { listingHost } from "../policy/pattern.ts";
import type { Policy } from "../policy/policy.ts";
import { OPENING_BYTES } from "../request/body.ts";
import { type Field, FieldReader, fieldsOf } from "../request/fields.ts";
import { percentDecoded } from "../request/path.ts";
import type { RequestView } from "../request/view.ts";

export function takesOnlyOurs({ url }: RequestView, policy: Policy): boolean {
  return listingHost(policy.secrets, url.host).some(({ exclusive }) => exclusive);
}

/** AWS takes no login from the fields of a signed request, and those of an upload are the user's own. */
export function checksFields(request: RequestView, policy: Policy): boolean {
  return takesOnlyOurs(request, policy) && !ownSignature(request);
}

const ownSecrets = ({ vault, url }: RequestView): Secret[] => listingHost(vault.secrets, url.host);

/** An AWS signature that names a placeholder's key id, with that secret. It has yet to be checked. */
export function ownSignature(request: RequestView): { signature: Signature; secret: Secret } | undefined {
  const signing = ownSecrets(request).filter(({ keyId }) => keyId);
  const signature = signing.length > 0 ? signatureOf(request.url.query, request.headers) : undefined;
  const secret = signing.find(({ keyId }) => keyId === signature?.keyId);
  return secret && { signature: signature!, secret };
}

/** It covers the head, and the body if that is held. */
export function refusedAsForeign(request: RequestView, policy: Policy): Decision | undefined {
  const listed = listingHost(policy.secrets, request.url.host);
  if (listed.length === 0) return undefined;
  const lasting = listed.some(({ aws }) => aws) ? refusedAsLasting(request) : undefined;
  if (lasting || !takesOnlyOurs(request, policy)) return lasting;
  const { method, url, headers, held, source } = request;
  if (source.findings) return source.findings.foreignCredential ? foreign(request, "the request") : undefined;
  const own = ownSecrets(request);
  const signed = ownSignature(request)?.signature;
  const header = headers.find((header) =>
    !(signed?.inQuery === false && isNamed(header, "authorization")) && isForeignHeader(header, own)
  );
  if (header) return foreign(request, `the header ${header[0]}`);
  if (signed) return undefined;
  if (isForeignPath(percentDecoded(url.path), url.host, own)) return foreign(request, "the path");
  // Many services hand out downloads as presigned URLs.
  const presigned = listed.some(({ aws }) => aws) &&
    /[?&](?:X-Amz-Credential|AWSAccessKeyId)=/i.test(percentDecoded(url.query));
  if (presigned && method !== "GET" && method !== "HEAD") return foreign(request, "the presigned URL");
  const wants = loginNames(own);
  return refusedForFields([...new URLSearchParams(url.query)].filter(([name]) => wants(name)), "parameter", request) ??
    (held && refusedForFields(fieldsOf(held.bytes, headers, wants), "field", request));
}

/** IAM reads its action from the query or from a form. A body that cannot be seen here could hold any. */
function refusedAsLasting({ method, url, headers, held, source, leaks }: RequestView): Decision | undefined {
  if (!url.host.startsWith("iam.") && signatureOf(url.query, headers)?.service !== "iam") return undefined;
  const unseen = method !== "GET" && !held && !source.findings;
  const said = `${url.query} Action=${headerValue(headers, "x-amz-target")?.split(".").at(-1)} ${held?.text ?? ""}`;
  const action = LASTING_ACTIONS.exec(percentDecoded(said))?.[1];
  if (!action && !unseen) return undefined;
  // A record's login is redacted, so a replay learns of this from the leak.
  const kind = "a lasting AWS credential, which IAM would hand out";
  if (!leaks.some((leak) => leak.kind === kind)) leaks.push({ kind, in: "body", hosts: [], issuers: [] });
  const why = action
    ? `IAM's ${action} would hand the agent a real credential`
    : `A call to IAM must be a form of up to ${
      OPENING_BYTES / 1024
    } KiB that is searched, since some hand out real credentials`;
  return denial("leak", `${why}. No rule lifts that.`);
}

function loginNames(own: Secret[]): (name: string) => boolean {
  const listed = own.flatMap(({ fields = [] }) => fields);
  return (name) => isCallerField(name) || listed.includes(name);
}

/** The same guard for a body that streams. It throws a `Refusal` before the end of such a field has left. */
export async function* withoutForeignFields(
  body: AsyncIterable<Buffer>,
  headers: Header[],
  request: RequestView,
): AsyncIterable<Buffer> {
  const reader = new FieldReader(headers, loginNames(ownSecrets(request)));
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
  const field = fields.find(([name, value]) => isForeignField(name, value, ownSecrets(request)));
  return field && foreign(request, field[0] ? `the ${kind} ${field[0]}` : "a part of the body");
}

export function foreign({ url }: RequestView, where: string): Decision {
  return denial(
    "foreign_credential",
    `${url.host} takes only the policy's own secret, and ${where} holds another credential. ` +
      'To let others through, give that secret "exclusive: false".',
  );
}
