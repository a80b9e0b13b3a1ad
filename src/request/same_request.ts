/** What an approval binds. */
import { Buffer } from "node:buffer";
import type { Header } from "../http/message.ts";
import type { BodyView } from "./body.ts";
import { spellUrl } from "./url.ts";
import { boundHeaders } from "./varying.ts";
import type { RequestView } from "./view.ts";

const MULTIPART = /^(multipart\/[\w-]+); ?boundary=(?:"([\w'()+,./:=?-]{1,70})"|([\w'+.-]{1,70}))$/;

/** Pieces to hash, which are the same for every try of one request. */
export function boundParts({ method, url, headers }: RequestView, body: BodyView): (string | Buffer)[] {
  const content = body.identity ?? body.content;
  const [, kind, quoted, bare] = MULTIPART.exec(body.type) ?? [];
  // A client draws a new boundary for each try.
  const parts = kind && typeof content !== "string" && partsOf(content, quoted ?? bare);
  const bound = boundHeaders(headers).map((
    [name, value],
  ): Header => [name, parts && name === "content-type" && value === body.type ? kind : value]);
  const lengths = parts ? parts.map(({ length }) => length) : null;
  return [JSON.stringify([method, spellUrl(url), bound, lengths]), ...parts || [content]];
}

/** Nothing where the boundary also stands within a part, where another one would change what is sent. */
function partsOf(content: Buffer, boundary: string): Buffer[] | undefined {
  const parts = content.toString("latin1").split(`--${boundary}`);
  const delimited = parts.every((part, at) =>
    (at === 0 || /^(?:\r\n|--)/.test(part)) &&
    (at === parts.length - 1 || part.endsWith("\r\n") || (at === 0 && part === ""))
  );
  return delimited ? parts.map((part) => Buffer.from(part, "latin1")) : undefined;
}
