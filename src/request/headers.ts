/** The one list of the headers that change what a request's method, URL and body mean. */

/** `method` and `path` ask the origin to use another one than the request line's. */
export type Meaning = "method" | "path" | "other";

const METHOD = "x[-_](?:http[-_]method(?:[-_]override)?|method(?:[-_]override)?)";
const PATH = "x[-_](?:original|rewrite)[-_]url";
const OTHER = "content-(?:type|encoding)|upgrade|destination|x-amz-target|x-forwarded-host";
const MEANINGFUL = new RegExp(`^(?:(${METHOD})|(${PATH})|${OTHER})$`, "i");

export function meaningOf(name: string): Meaning | undefined {
  const found = MEANINGFUL.exec(name);
  return found ? found[1] ? "method" : found[2] ? "path" : "other" : undefined;
}
