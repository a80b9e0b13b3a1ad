import type { Header } from "../http/message.ts";

const CREDENTIAL_HEADER = /auth|cookie|token|secret|passw|credential|session|signature|api-?key|(?:^|[-_])key$/i;

/** The headers with each credential replaced by its kind and length, so that a reader still knows what was sent. */
export function redactedHeaders(headers: Header[]): Header[] {
  return headers.map((header) => {
    const [name, value] = header;
    if (!CREDENTIAL_HEADER.test(name)) return header;
    const scheme = /^(?:Bearer|Basic|Digest|token) /i.exec(value)?.[0] ?? "";
    return [name, `${scheme}[redacted credential, ${value.length - scheme.length} characters]`];
  });
}
