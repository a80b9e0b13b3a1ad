/** Requests that say one thing in the many ways that some server understands. */
import * as fc from "fast-check";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";

/** The first is the usual one, and is chosen half of the time, so that a request is odd in only a few ways. */
const mostly = (usual, ...odd) => fc.oneof(fc.constant(usual), fc.constantFrom(...odd));
const rarely = (usual, ...odd) => fc.oneof({ weight: 4, arbitrary: fc.constant(usual) }, fc.constantFrom(...odd));
const escaped = (text) => text.replace(/./, (char) => `%${char.charCodeAt(0).toString(16)}`);

const names = (name) =>
  mostly(
    name,
    ...[".", " ", "["].map((char) => name.replace("_", char)),
    ...["[]", "[0]", "]", "\0x", " ", "[", "[]x"].map((end) => name + end),
    ...[" ", "  ", "]", "[", "\ufeff", "?"].map((start) => start + name),
    `[${name}]`,
    name.toUpperCase(),
  );

const pair = ([name, value]) =>
  fc.tuple(
    names(name),
    mostly(encodeURIComponent, escaped, String),
    mostly(value, escaped(value)),
    rarely("&", ";", "& ", "&&", "; "),
  )
    .map(([name, encode, value, end]) => `${encode(name)}=${value}${end}`);

const joined = (fields, spell, glue = "") => fc.tuple(...fields.map(spell)).map((pieces) => pieces.join(glue));

const member = ([name, value]) =>
  fc.tuple(
    rarely(name, name.replace("_", "\\u005f"), name.toUpperCase()),
    rarely(`"${value}"`, `["${value}"]`, `[["${value}"]]`, `"\\u00${escaped(value).slice(1)}"`, `/**/"${value}"`),
    rarely("", " ", "\n", "/**/", '/*"*/', "//}\n"),
  ).map(([name, value, space]) => `${space}"${name}"${space}:${value}`);

const part = ([name, value]) =>
  fc.tuple(
    names(name).chain((name) =>
      mostly(
        `Content-Disposition: form-data; name="${name}"`,
        `content-disposition:form-data;name=${name}`,
        `Content-Disposition: form-data; name='${name}'`,
        `Content-Disposition: form-data; name="x"; name="${name}"`,
        `Content-Disposition: form-data; name="${name}"; name="x"`,
        `Content-Disposition: form-data; name="x; name=${name}"`,
        `Content-Disposition: form-data; name="${name}"; filename=""`,
        `Content-Disposition: form-data; name="${name.replace("_", "\\_")}"`,
        `Content-Disposition: form-data; name="${escaped(name)}"`,
        `Content-Disposition: form-data; name*=utf-8''${escaped(name)}`,
        `Content-Disposition: form-data; name*0="${name.slice(0, 2)}"; name*1="${name.slice(2)}"`,
        `Content-Disposition: form-data;\r\n name="${name}"`,
        `Content-Disposition: form-data; name="${name.slice(0, 2)}\r\n${name.slice(2)}"`,
        `Content-Disposition: form-data; name="x"\r\nContent-Disposition: form-data; name="${name}"`,
        `X: Content-Disposition: a; name=${name}`,
        `Content-ID: ${name}`,
        `Content-Type: ${name}`,
      )
    ),
    rarely(["", value], ["\r\nContent-Type: text/plain; charset=utf-16le", [...value, ""].join("\0")], [
      "\r\nContent-Transfer-Encoding: base64",
      btoa(value),
    ]),
    rarely("--b\r\n", "--b \r\n", "--b\n", "x--b\r\n", "--b--\r\n--b\r\n"),
    rarely("\r\n\r\n", "\n\n", "\r\r", "\r\n\n"),
    rarely("\r\n", "\n", "", "\r"),
  ).map(([head, [more, value], start, gap, end]) => start + head + more + gap + value + end);

const FORM = "application/x-www-form-urlencoded";

const bodies = (fields) =>
  fc.oneof(
    fc.tuple(
      mostly(
        FORM,
        undefined,
        FORM.toUpperCase(),
        `${FORM}, text/plain`,
        `${FORM}; charset=iso-8859-1`,
        `${FORM} x`,
        "multipart/form-data",
      ),
      joined(fields, pair),
    ),
    fc.tuple(
      mostly(
        "application/json",
        "text/x-json",
        "application/jsonrequest",
        "application/vnd.api+json",
        "application/json, a/b",
        "text/plain; x=json",
      ),
      fc.tuple(rarely("", "\ufeff", " ", "/**/"), joined(fields, member, ",")).map(([start, members]) =>
        `${start}{${members}}`
      ),
    ),
    fc.tuple(
      mostly(
        "form-data; boundary=b",
        'form-data; boundary="b"',
        "mixed; boundary=b",
        "related;boundary=b",
        "form-data; boundary=b; boundary=c",
        "form-data; boundary=c; boundary=b",
        "form-data; xboundary=b; boundary=c",
        "form-data; boundary=b,c",
        "form-data; BOUNDARY=b",
      ).map((rest) => `multipart/${rest}`),
      fc.tuple(joined(fields, part), rarely("--b--\r\n", "--b--", "", "--b\r\n")).map((pieces) => pieces.join("")),
    ),
  );

const PADDING = ["padding", "x".repeat(20_000)];
const field = fc.constantFrom(["do_it", "delete"], ["do_it", "read"], ["do_it", "read"], ["_method", "delete"], [
  "note",
  "plain",
]);

export const requests = fc.record({
  method: rarely("POST", "GET"),
  path: rarely(
    "/refunds",
    "/refunds.json",
    "/refunds/",
    "//refunds",
    "/REFUNDS",
    "/%72efunds",
    "/x/../refunds",
    "/refunds.a",
    "/refunds;a",
    "/./refunds",
  ),
  query: fc.array(field, { maxLength: 1 }).chain((fields) => joined(fields, pair)),
  content: fc.tuple(rarely([], [PADDING]), fc.array(field, { minLength: 1, maxLength: 2 })).chain((fields) =>
    bodies(fields.flat())
  ),
  wrap: rarely("", "gzip", "utf-16le"),
}).map(({ method, path, query, content: [type, text], wrap }) => ({
  method,
  target: path + (query && `?${query.replace(/[^!-~]/g, encodeURIComponent)}`),
  headers: [...type ? [["Content-Type", type]] : [], ...wrap === "gzip" ? [["Content-Encoding", "gzip"]] : []],
  body: wrap === "gzip" ? gzipSync(text) : Buffer.from(text, wrap || "utf8"),
}));

const documents = fc.constantFrom(
  "{ viewer }",
  "query { viewer }",
  "{ viewer: secrets }",
  "{ ...F } fragment F on Query { ... { secrets } }",
  "{ viewer ...F } fragment F on Query { viewer } fragment F on Query { secrets }",
  "query A { viewer } query B { secrets }",
  "#{ viewer }\r{ secrets }",
  "\ufeff,mutation,{ viewer: drop }",
  "{ viewer @skip(if: true) secrets }",
);

const calls = fc.record({
  query: fc.option(documents, { nil: undefined }),
  operationName: rarely(undefined, "B"),
  extensions: rarely(undefined, { persistedQuery: { version: 1, sha256Hash: "ab" } }),
});

const asForm = (call) =>
  `${new URLSearchParams(
    Object.entries(call).filter(([, value]) => value).map((
      [name, value],
    ) => [name, name === "extensions" ? JSON.stringify(value) : value]),
  )}`;

export const graphqlRequests = fc.tuple(
  fc.option(calls, { freq: 2 }),
  fc.oneof(
    fc.constant([undefined, ""]),
    calls.map((call) => ["application/json", JSON.stringify(call)]),
    fc.array(calls, { maxLength: 2 }).map((batch) => ["application/graphql+json", JSON.stringify(batch)]),
    calls.map((call) => [FORM, asForm(call)]),
    documents.map((document) => ["application/graphql", document]),
    calls.map((
      call,
    ) => [
      "multipart/form-data; boundary=b",
      `--b\r\nContent-Disposition: form-data; name="operations"\r\n\r\n${JSON.stringify(call)}\r\n--b--\r\n`,
    ]),
  ),
).map(([inQuery, [type, text]]) => ({
  method: type ? "POST" : "GET",
  target: `/graphql${inQuery ? `?${asForm(inQuery)}` : ""}`,
  headers: type ? [["Content-Type", type]] : [],
  body: Buffer.from(text),
}));
