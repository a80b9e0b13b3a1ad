/** A scripted helpdesk agent, its policy, and the local servers that it calls. */
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";

export interface Call {
  method: string;
  url: string;
  body?: unknown;
}

export function startApi(): Deno.HttpServer<Deno.NetAddr> {
  return Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    await request.bytes();
    return Response.json({ ok: true });
  });
}

export const policyFor = (api: string, mode: "enforce" | "observe"): string =>
  `agent: helpdesk
mode: ${mode}
instructions: Reads tickets, customers and articles, and replies to tickets. Must not export or delete data.
deny:
  - name: never delete
    glob: http://${api}/**
    methods: [DELETE]
allow:
  - name: read tickets
    prefix: http://${api}/tickets
    methods: [GET]
private: ["${api}"]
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

/** Makes a call through the proxy, and returns why it was stopped, if it was. */
export async function send(proxy: string, { method, url, body }: Call): Promise<string | undefined> {
  const headers = { host: new URL(url).host, ...body ? { "content-type": "application/json" } : {} };
  const [response] = await once(request(proxy, { method, path: url, headers }).end(JSON.stringify(body)), "response");
  const answer = await json(response) as { reason?: string; decided_by?: string };
  return response.statusCode === 200 ? undefined : `${response.statusCode} by ${answer.decided_by}: ${answer.reason}`;
}
