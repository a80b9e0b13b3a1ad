import { stringify } from "yaml";
import { isRedacted } from "../credentials/redact.ts";
import type { ShownHead } from "../request/view.ts";
import type { Action } from "./decision.ts";

/** A request as an entry of a policy's `tests`. */
export function suggestedTest({ method, url, headers, body }: ShownHead & { body?: string }, expect: Action): string {
  const telling = headers.filter(([name, value]) => !INCIDENTAL_HEADER.test(name) && !isRedacted(value));
  const request = `${method} ${url.replaceAll(" ", "%20")}`;
  return stringify([{ request, headers: telling.length > 0 ? Object.fromEntries(telling) : undefined, body, expect }], {
    lineWidth: 0,
  });
}

/** A test's body is decoded text, so its framing and encoding no longer apply. */
const INCIDENTAL_HEADER = /^(?:host|user-agent|accept.*|content-(?:length|encoding)|transfer-encoding|expect)$/i;
