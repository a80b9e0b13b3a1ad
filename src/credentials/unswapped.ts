/** Finds the placeholders that reach their own host as they are, and says which line would swap each. */
import type { Header } from "../http/message.ts";
import { type Fill, holdsFields, inBody, inForm, MAX_FIELDS_BYTES } from "./fields.ts";
import { basicLogin } from "./foreign.ts";
import { firstSealed, holdsSealed } from "./seal.ts";
import type { Secret } from "./vault.ts";

export interface Unswapped {
  secret: string;
  where: string;
  /** To add under the secret. */
  line?: string;
}

/** These come from the agent, and end up in a policy and on a terminal. */
const PLAIN_NAME = /^[\w.-]{1,64}$/;
/** A line for any other field, such as a message's text, could have the origin publish the value. */
const LOGIN_NAME = /(?:token|key|secret|auth(?:orization)?|pass(?:word)?|credentials?|jwt|(?:app|client)_?id)$/i;
const PLAIN_PATH = /^\/[\w/-]{0,40}$/;

export function unswappedInHead(target: string, headers: Header[], secret: Secret): Unswapped | undefined {
  const { name, placeholder, keyId } = secret;
  const spellings = [placeholder, encodeURIComponent(placeholder), ...keyId ? [keyId] : []];
  const header = headers.find(([, value]) =>
    spellings.some((spelled) => (basicLogin(value)?.login ?? value).includes(spelled))
  );
  if (header) return { secret: name, where: PLAIN_NAME.test(header[0]) ? `the header ${header[0]}` : "a header" };
  const spelled = spellings.find((spelled) => target.includes(spelled));
  if (!spelled) return undefined;
  if (keyId && target.includes("AWSAccessKeyId=")) {
    return { secret: name, where: "a URL that is not presigned with s3v4" };
  }
  const [before] = target.split(spelled, 1);
  if (before.includes("?")) {
    return inField(secret, "the query", (fill) => inForm(target.slice(target.indexOf("?") + 1), placeholder, fill));
  }
  return {
    secret: name,
    where: "the path",
    line: PLAIN_PATH.test(before) && !keyId ? `path: "${before}{}"` : undefined,
  };
}

/** `type` is the content's media type. */
export function unswappedInText(text: string, type: string, where: string, secret: Secret): Unswapped | undefined {
  const { placeholder } = secret;
  if (!text.includes(placeholder) && !text.includes(encodeURIComponent(placeholder))) return undefined;
  return inField(
    secret,
    where,
    (fill) => text.length <= MAX_FIELDS_BYTES && holdsFields(type) && inBody(text, type, placeholder, fill),
  );
}

/** The placeholder of an issued token, where no login goes. */
export function stillSealed(text: string, where: string, { name }: Secret): Unswapped | undefined {
  if (!holdsSealed(text) || !firstSealed(text)) return undefined;
  return { secret: name, where: `${where}, for a token that the host issued`, line: "pass_tokens: true" };
}

function inField({ name, fields = [], keyId }: Secret, where: string, visit: (fill: Fill) => unknown): Unswapped {
  let field = "";
  visit((name) => void (field ||= LOGIN_NAME.test(name) ? name : ""));
  const listable = PLAIN_NAME.test(field) && !fields.includes(field) && !keyId;
  return { secret: name, where, line: listable ? `fields: [${[...fields, field].join(", ")}]` : undefined };
}
