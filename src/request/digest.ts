/** What makes two requests the same one. It is taken from the original bytes, since two can look alike once redacted. */
import { createHash } from "node:crypto";
import { withoutHeaders } from "../http/message.ts";
import type { BodyView } from "./body.ts";
import { spellUrl } from "./url.ts";
import { steadied } from "./varying.ts";
import type { RequestView } from "./view.ts";

export function digestOf({ method, url, headers }: RequestView, body: BodyView): string {
  // Tries of a body that has an identity may differ in length.
  if (body.identity) headers = withoutHeaders(headers, "content-length", "transfer-encoding");
  return createHash("sha256").update(JSON.stringify([method, spellUrl(url), steadied(headers)])).update(
    body.identity ?? body.content,
  )
    .digest("base64");
}
