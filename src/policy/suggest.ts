import { stringify } from "yaml";
import { isRedacted } from "../credentials/redact.ts";
import { readUrl } from "../request/url.ts";
import type { ShownHead } from "../request/view.ts";
import type { Action } from "./decision.ts";
import { globLiteral } from "./pattern.ts";

/** The narrowest allow rule that takes a request with any query, as YAML on one line. */
export function suggestedRule(method: string, url: string, more: { when?: object; leaks?: "allow" } = {}): string {
  const { origin, path } = readUrl(url.replace(/[?#].*/s, "").replace(/[^/]*\[redacted [^/]*/g, "\uffff"));
  const glob = origin +
    globLiteral(path).replaceAll("\uffff", "*");
  const keys = Object.entries(more).filter(([, value]) => value).map(([key, value]) =>
    `, ${key}: ${JSON.stringify(value)}`
  );
  return `{ glob: ${JSON.stringify(glob)}, methods: [${method}]${keys.join("")} }`;
}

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
