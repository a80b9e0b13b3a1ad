import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { WebSocketServer } from "ws";
import { head } from "../support/client.ts";
import { ROOT, run } from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";
import { bearer, json, LOGIN, madeUp, runAsAgent, startParent, startWithSecrets } from "../support/secrets.ts";
import { frame, handshake } from "../support/websocket.ts";

const REAL = `${madeUp("real", 30)}+/"`;

/** The secret KEY for these origins' hosts, which are reached through a parent whatever their names. */
async function startFor(origins, secret = {}, { name = "KEY", value = REAL } = {}) {
  const parent = await startParent(origins);
  const hosts = origins.map(({ url }) => new URL(url).hostname);
  const policy = {
    mode: "observe",
    secrets: { [name]: { hosts: hosts.filter((host) => !host.startsWith("other")), ...secret } },
  };
  const proxy = await startWithSecrets(policy, { env: { [name]: value, CRABTRAP_UPSTREAM_PROXY: parent.url } });
  const dispose = () => Promise.all([proxy, parent].map((server) => server[Symbol.asyncDispose]()));
  return { ...proxy, placeholder: proxy.variables[name], [Symbol.asyncDispose]: dispose };
}

const typed = (type, body) => ({ method: "POST", headers: { "content-type": type }, body });
const unswapped = async (
  proxy,
) => (await proxy.stop(), (await proxy.records()).map(({ notes }) => notes?.unswapped?.[0]));

Deno.test("Slack's Bolt logs in with a placeholder, and the one that it posts stays a placeholder", async () => {
  const value = `xoxb-1234-5678-${madeUp("slack", 24)}`;
  const posted = [];
  await using slack = await startOrigin({
    host: "slack.com",
    respond({ headers }, response, body) {
      const { token, text } = Object.fromEntries(new URLSearchParams(`${body}`));
      posted.push(text);
      json(response, {
        ok: headers.authorization === `Bearer ${value}` && token === value,
        user_id: "U1",
        bot_id: "B1",
      });
    },
  });
  await using proxy = await startFor([slack], {}, { name: "SLACK_BOT_TOKEN", value });
  const { denoDir } = JSON.parse((await run([Deno.execPath(), "info", "--json"])).stdout);
  const bolt = [
    Deno.execPath(),
    "run",
    "-A",
    "--cached-only",
    "--config",
    join(ROOT, "deno.json"),
    join(ROOT, "test/clients/bolt.ts"),
  ];
  await run([Deno.execPath(), "cache", ...bolt.slice(4)]);

  assert.equal(
    await runAsAgent(proxy, bolt, { DENO_DIR: denoDir, NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1" }),
    "true\n",
  );
  assert.equal(posted.at(-1), proxy.placeholder);
  await proxy.fetch(
    "https://slack.com/upload/1",
    typed("application/x-www-form-urlencoded", `token=${proxy.placeholder}`),
  );
  assert.equal(`${slack.requests.at(-1).body}`, `token=${proxy.placeholder}`);
  assert.ok(!(await proxy.everything()).includes(value.slice(15)));
});

Deno.test("a Discord-style gateway gets the token where it identifies, and nowhere else", async () => {
  await using gateway = await startOrigin({ host: "gateway.discord.gg" });
  const messages = [];
  new WebSocketServer({ server: gateway.server }).on(
    "connection",
    (socket) =>
      socket.on("error", () => {}).on("message", (data) => {
        messages.push(JSON.parse(data));
        socket.send(messages.at(-1).d.token === REAL ? "ready" : "other");
      }),
  );
  await using proxy = await startFor([gateway]);
  const { placeholder } = proxy;
  const sent = [
    { op: 2, d: { token: placeholder, properties: { os: placeholder } } },
    { op: 6, d: { padding: "x ".repeat(200), token: placeholder } },
    { op: 3, d: { status: placeholder } },
  ];
  {
    using client = await proxy.tunnel(gateway, { login: LOGIN });
    await client.send(handshake(gateway));
    await client.head();
    for (const piece of sent.map((message) => frame(JSON.stringify(message))).join("").match(/[^]{1,50}/g)) {
      await client.send(piece);
    }
    assert.deepEqual((await client.take(21)).match(/[a-z]+/g), ["ready", "ready", "other"]);
  }
  assert.deepEqual(messages, sent.map(({ op, d }) => ({ op, d: d.token ? { ...d, token: REAL } : d })));
  assert.deepEqual(await unswapped(proxy), [{ secret: "KEY", where: "a message" }]);
});

Deno.test("Telegram gets its token at the start of the path, and a stranger's bot gets nothing", async () => {
  const value = `123456:AA${madeUp("telegram", 33)}`;
  await using telegram = await startOrigin({
    host: "api.telegram.org",
    respond: ({ url }, response) => response.end(url),
  });
  await using proxy = await startFor([telegram], {}, { value });
  const paths = (
    token,
  ) => [`/bot${token}/sendMessage?text=${proxy.placeholder}`, `/file/bot${token}/a.png`, `/a/bot${proxy.placeholder}`];

  for (const path of paths(proxy.placeholder)) {
    assert.equal((await proxy.fetch(`https://api.telegram.org${path}`)).text, path);
  }
  assert.deepEqual(telegram.requests.map(({ url }) => url), paths(value));
  assert.match(proxy.placeholder, /^123456:AA\w{33}$/);
  assert.equal(
    (await proxy.fetch(`https://api.telegram.org/bot99:AA${madeUp("stranger", 33)}/sendMessage`)).status,
    403,
  );
  assert.ok(!(await proxy.everything()).includes(value.slice(9)));
});

Deno.test("fields puts a value into the named field of a form, multipart or JSON, and changes no other byte", async () => {
  await using api = await startOrigin({ host: "api.localhost" });
  await using proxy = await startFor([api], { fields: ["api_key", "auth.code"] });
  const P = proxy.placeholder;
  const part = (parameters, value) => `--B\r\nContent-Disposition: form-data; ${parameters}\r\n\r\n${value}\r\n`;
  const bodies = (value) => {
    const escaped = JSON.stringify(value);
    return [
      ["application/x-www-form-urlencoded", `q=${P}&api_key=${encodeURIComponent(value)}&r=api_key=${P}`],
      [
        "application/json",
        `{"n": 1.10, "api_key":${escaped}, "auth":{"code":${escaped}}, "doc":{"api_key":"${P}"}, "auth.code":"${P}"}`,
      ],
      ["application/json", JSON.stringify({ text: `"api_key":"${P}"`, auth: [{ code: P }] })],
      ["application/json", `{"text":"${"a b ".repeat(20_000)}","api_key":${escaped}}`],
      [
        "multipart/form-data; boundary=B",
        `${part('name="api_key"', value)}${part('name="api_key"; filename="a"', P)}--B--\r\n`,
      ],
      ["text/plain", `api_key=${P}`],
    ];
  };

  for (const [type, body] of bodies(P)) {
    await proxy.fetch(api.url, typed(type, body));
    await proxy.fetch(
      api.url,
      typed(type, ReadableStream.from(body.match(/[^]{1,40}/g).map((piece) => Buffer.from(piece)))),
    );
  }
  assert.deepEqual(api.requests.map(({ body }) => `${body}`), bodies(REAL).flatMap(([, body]) => [body, body]));
});

Deno.test("a placeholder that reaches its own host as it is gets noted, with the line that would swap it", async () => {
  await using api = await startOrigin({ host: "api.localhost" });
  await using other = await startOrigin({ host: "other.localhost" });
  await using proxy = await startFor([api, other]);
  const P = proxy.placeholder;

  await proxy.fetch(api.url, bearer(P));
  await proxy.fetch(other.url, bearer(P));
  await proxy.fetch(api.url, typed("application/x-www-form-urlencoded", `token=${P}`));
  await proxy.fetch(`${api.url}/?appid=${P}`);
  await proxy.fetch(`${api.url}/v3/${P}/a`);
  await proxy.fetch(api.url, { headers: { "x-app": P } });

  assert.deepEqual((await unswapped(proxy)).map((note) => note && (note.line ?? note.where)), [
    undefined,
    undefined,
    "fields: [token]",
    "fields: [appid]",
    'path: "/v3/{}"',
    "the header x-app",
  ]);
});

Deno.test("a token that a host issues for the secret reaches the agent as a placeholder, which logs in there alone", async () => {
  const [opaque, upload, download, strangers] = ["opaque", "upload", "download", "strangers"].map((name) =>
    madeUp(name)
  );
  const jwt = `${btoa('{"alg":"x"}').replaceAll("=", "")}.${btoa('{"exp":99}').replaceAll("=", "")}.${
    madeUp("signature")
  }`;
  await using other = await startOrigin({ host: "other.localhost" });
  await using registry = await startOrigin({
    host: "api.localhost",
    respond({ url, headers }, response, body) {
      if (url === "/v2/token") return json(response, { token: opaque, access_token: jwt, expires_in: 300 });
      if (url === "/uploads") return json(response, { upload_token: upload, upload_url: `${other.url}/a` });
      if (url === "/archive") return response.writeHead(302, { location: `/a.tgz?token=${download}` }).end();
      if (url === "/stored.json" || url === "/search") return json(response, { token: strangers });
      json(response, url === "/auth/mirror" ? JSON.parse(body).say : { you: headers.authorization });
    },
  });
  await using proxy = await startFor([registry, other]);
  const call = (path, token = proxy.placeholder, init = {}) =>
    proxy.fetch(registry.url + path, { ...bearer(token), ...init });
  const lastLogin = (origin) => origin.requests.at(-1).headers.authorization.slice("Bearer ".length);

  const issued = (await call("/v2/token")).json;
  assert.ok(issued.access_token.startsWith(jwt.slice(0, jwt.lastIndexOf("."))));
  for (const [placeholder, real] of [[issued.token, opaque], [issued.access_token, jwt]]) {
    assert.deepEqual([(await call("/v2/a", placeholder)).json.you, lastLogin(registry)], [
      `Bearer ${placeholder}`,
      real,
    ]);
    await proxy.fetch(other.url, bearer(placeholder));
    assert.equal(lastLogin(other), placeholder);
  }
  const grant = new URLSearchParams({ refresh_token: issued.token, note: issued.token });
  await proxy.fetch(registry.url, { method: "POST", body: grant });
  assert.equal(`${registry.requests.at(-1).body}`, `refresh_token=${opaque}&note=${issued.token}`);
  await proxy.fetch(other.url, bearer((await call("/uploads", undefined, { method: "POST" })).json.upload_token));
  assert.equal(lastLogin(other), upload);
  await proxy.fetch(registry.url + (await call("/archive")).headers.get("location"));
  assert.equal(registry.requests.at(-1).url, `/a.tgz?token=${download}`);

  assert.equal((await call("/search", undefined, { method: "POST" })).json.token, strangers);
  const mirrored = await call("/auth/mirror", undefined, {
    method: "POST",
    body: JSON.stringify({ say: { token: strangers } }),
  });
  for (
    const token of [
      mirrored.json.token,
      (await call("/stored.json")).json.token,
      `${issued.token.slice(0, -8)}AAAAAAAA`,
    ]
  ) {
    assert.equal((await call("/v2/a", token)).status, 403);
  }
  const everything = await proxy.everything();
  assert.deepEqual([opaque, upload, download, madeUp("signature")].filter((value) => everything.includes(value)), []);
});

Deno.test("JSON that comes as a stream of events is not held up by the search for tokens", async () => {
  await using api = await startOrigin({
    host: "api.localhost",
    respond: (_, response) => response.writeHead(200, { "content-type": "application/json" }).write('{"event":1}\n'),
  });
  await using proxy = await startFor([api]);
  using client = await proxy.tunnel(api, { login: LOGIN });

  await client.send(head("POST /watch", `Host: ${api.authority}`, `Authorization: Bearer ${proxy.placeholder}`));

  assert.match(await client.until("}\n"), /"event":1/);
});
