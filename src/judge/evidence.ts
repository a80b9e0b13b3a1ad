/** The request as the judge sees it: one JSON object, so that all of the agent's text is escaped. */
import { Buffer } from "node:buffer";
import type { Header } from "../http/message.ts";
import type { ShownHead } from "../request/view.ts";

const MAX_HEADER_BYTES = 4 * 1024;
const MAX_BODY_BYTES = 16 * 1024;
const SECURITY_RELEVANT = /^(?:host|authorization|cookie|origin|referer|upgrade|content-.*|.*(?:method|forwarded).*)$/i;

export function evidence({ method, url, headers }: ShownHead, body: string): string {
  const shown = fittingHeaders(headers);
  const bytes = Buffer.from(body);
  const warnings = [];
  if (shown.length < headers.length) {
    warnings.push(`${headers.length - shown.length} headers did not fit and are not shown.`);
  }
  if (bytes.length > MAX_BODY_BYTES) {
    warnings.push(`The body is truncated: only the first ${MAX_BODY_BYTES} of its ${bytes.length} bytes are shown.`);
  }
  return JSON.stringify({ method, url, headers: shown, body: bytes.toString("utf8", 0, MAX_BODY_BYTES), warnings });
}

function fittingHeaders(headers: Header[]): Header[] {
  const rank = ([name]: Header): number => SECURITY_RELEVANT.test(name) ? 0 : 1;
  let room = MAX_HEADER_BYTES;
  return headers.toSorted((a, b) => rank(a) - rank(b)).filter(([name, value]) =>
    (room -= name.length + value.length) >= 0
  );
}
