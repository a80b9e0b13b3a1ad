import { readUrl } from "../request/url.ts";

/** The narrowest allow rule that takes a request with any query, as YAML on one line. */
export function suggestedRule(
  method: string,
  url: string,
  websocket: boolean = false,
  unsearched: boolean = false,
): string {
  const { origin, path } = readUrl(url.replace(/[?#].*/s, "").replace(/[^/]*\[redacted [^/]*/g, "\uffff"));
  const glob = origin +
    path.replace(/[*{}]/g, (char) => `%${char.charCodeAt(0).toString(16)}`).replaceAll("\uffff", "*");
  return `{ glob: ${JSON.stringify(glob)}, methods: [${websocket ? "WEBSOCKET" : method}]${
    unsearched ? ", leaks: allow" : ""
  } }`;
}
