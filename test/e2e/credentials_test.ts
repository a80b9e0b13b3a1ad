import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import zlib from "node:zlib";
import { WebSocketServer } from "ws";
import { listSegments } from "../../src/audit/segment.ts";
import { journalFolder } from "../../src/db/location.ts";
import { tokenHash } from "../../src/policy/tokens.ts";
import { basic, head } from "../support/client.ts";
import { crabtrap, tempFolder } from "../support/command.ts";
import { CREDENTIALS } from "../support/credentials.ts";
import { startModel } from "../support/model.ts";
import { startOrigin, startRawOrigin } from "../support/origin.ts";
import { allowing, startProxy } from "../support/proxy.ts";
import { json, madeUp, startWithSecrets } from "../support/secrets.ts";
import { frame, handshake } from "../support/websocket.ts";

const KEY = CREDENTIALS.find(({ value }) => value.startsWith("ghp_")).value;
const REAL = `ghp_${createHash("sha512").update("real").digest("base64").replace(/\W/g, "").slice(0, 36)}`;
const login = "agent:token";
const filler = (size) => createHash("shake256", { outputLength: size / 2 }).digest("hex").replace(/(.{7})./g, "$1 ");

/** A proxy that holds REAL for `api.localhost`, and the placeholder that `env` gives its agent. */
async function startWithSecret(policy, { secret = {}, env = {}, home = undefined } = {}) {
  const secrets = { API_TOKEN: { hosts: ["api.localhost"], ...secret }, ...policy.secrets };
  const proxy = await startWithSecrets({ ...policy, secrets }, {
    home,
    env: { API_TOKEN: REAL, COPY: `is ${REAL}`, ...env },
  });
  assert.ok(proxy.unset.includes("COPY"));
  return { ...proxy, placeholder: proxy.variables.API_TOKEN };
}

const loginsAt = ({ url }) => [{ origin: url, kind: "GitHub token" }];

Deno.test("the real value goes only over https, to a listed host, where credentials go", async () => {
  await using api = await startOrigin({ host: "api.localhost" });
  await using plain = await startOrigin({ host: "api.localhost", secure: false });
  await using other = await startOrigin({ host: "other.localhost" });
  await using proxy = await startWithSecret(allowing(api, plain, other));
  const { placeholder } = proxy;
  const headers = {
    authorization: basic(`git:${placeholder}`),
    "x-api-key": placeholder,
    "x-note": placeholder,
    "x-amz-meta-token": placeholder,
  };

  for (const { url } of [api, plain, other]) {
    await proxy.fetch(`${url}/${placeholder}?access_token=${placeholder}&q=${placeholder}`, {
      login,
      method: "POST",
      headers,
      body: placeholder,
    });
  }

  assert.deepEqual([placeholder.length, placeholder.slice(0, 4), placeholder === REAL], [REAL.length, "ghp_", false]);
  const seen = (
    { requests: [{ url, headers: got, body }] },
  ) => [url, ...Object.keys(headers).map((name) => got[name]), `${body}`];
  const expected = (
    value,
  ) => [
    `/${placeholder}?access_token=${value}&q=${placeholder}`,
    basic(`git:${value}`),
    value,
    placeholder,
    placeholder,
    placeholder,
  ];
  assert.deepEqual([api, plain, other].map(seen), [REAL, placeholder, placeholder].map(expected));
});

Deno.test("a response that echoes the value shows the placeholder, compressed or cut in two", async () => {
  await using api = await startOrigin({
    host: "api.localhost",
    respond({ url, headers: { authorization } }, response) {
      response.setHeader("x-echo", authorization);
      const compress = {
        "/gzip": zlib.gzipSync,
        "/br": zlib.brotliCompressSync,
        "/zstd": zlib.zstdCompressSync,
        "/deflate": zlib.deflateRawSync,
        "/odd": String,
      }[url];
      if (compress) return response.setHeader("content-encoding", url.slice(1)).end(compress(authorization));
      response.write(authorization.slice(0, 20), () => setTimeout(() => response.end(authorization.slice(20))));
    },
  });
  await using proxy = await startWithSecret(allowing(api));
  using client = await proxy.tunnel(api, { login });
  const get = (path, authorization) =>
    client.ask(head(`GET ${path}`, `Host: ${api.authority}`, `Authorization: ${authorization}`));

  for (const authorization of [`Bearer ${proxy.placeholder}`, basic(`${proxy.placeholder}:`)]) {
    for (const path of ["/", "/gzip", "/br", "/zstd", "/deflate"]) {
      const { body, header } = await get(path, authorization);
      assert.deepEqual(
        [body, header("x-echo"), header("content-encoding")],
        [authorization, authorization, undefined],
        path,
      );
    }
    assert.equal((await get("/odd", authorization)).status, 502);
  }
});

Deno.test("a later response from a secret's host shows the placeholder too, and a stored object stays compressed", async () => {
  const stored = zlib.gzipSync("an object");
  await using api = await startOrigin({
    host: "api.localhost",
    respond({ url }, response) {
      if (url === "/log") return response.setHeader("x-last", REAL).end(`${REAL} ${btoa(`ann:${REAL}`)}`);
      response.writeHead(200, { "content-encoding": "gzip", "x-amz-request-id": "1" });
      response.end(url === "/object" ? stored : zlib.gzipSync(REAL));
    },
  });
  await using proxy = await startWithSecret(allowing(api));
  const { placeholder } = proxy;
  using client = await proxy.tunnel(api, { login });
  const get = (path) => client.ask(head(`GET ${path}`, `Host: ${api.authority}`));

  const { body, header } = await get("/log");
  assert.deepEqual([body, header("x-last")], [`${placeholder} ${btoa(`ann:${placeholder}`)}`, placeholder]);
  assert.equal((await get("/object")).body, stored.toString("latin1"));
  await assert.rejects(get("/echo"));
});

Deno.test("masking leaves alone what the host itself wrote and signed, also after a restart, and nothing else", async () => {
  const [written, forged] = [KEY, `ghp_${[...KEY.slice(4)].reverse().join("")}`];
  const thinking = (token) => `It could be "${token}".\n`;
  await using api = await startOrigin({
    host: "api.localhost",
    respond({ url }, response) {
      if (url !== "/first") return json(response, {});
      const deltas = `${thinking(written)} ${REAL}`.match(/[^]{1,9}/g).map((thinking) => ({
        type: "thinking_delta",
        thinking,
      }));
      const events = [...deltas, { type: "text_delta", text: forged }].map((delta) =>
        `data: ${JSON.stringify({ delta })}\n\n`
      );
      response.writeHead(200, { "content-type": "text/event-stream", "content-encoding": "gzip" }).end(
        zlib.gzipSync(events.join("")),
      );
    },
  });
  using home = tempFolder();
  const prompt = (tokens, size) =>
    JSON.stringify([
      filler(size),
      ...tokens.map((token) => ({ type: "thinking", thinking: thinking(token), signature: "c2ln" })),
    ]);

  for (const restarted of [false, true]) {
    await using proxy = await startWithSecret({ allow: [{ prefix: api.url, leaks: "mask" }] }, { home: home.path });
    if (!restarted) await proxy.fetch(`${api.url}/first`, { method: "POST" });
    for (const size of [16, 4e5]) {
      const headers = { "content-type": "application/json" };
      await proxy.fetch(api.url, { method: "POST", headers, body: prompt([written, forged, REAL], size) });
      const sent = `${api.requests.at(-1).body}`.replaceAll("ghp_*", "*****");
      assert.ok(sent === prompt([written, "*".repeat(40), "*".repeat(40)], size), sent.slice(-400));
    }
    assert.ok(!(await proxy.everything()).includes(written));
  }
});

Deno.test("a listed host takes no other credential, unless the policy says so", async () => {
  await using api = await startOrigin({ host: "api.localhost" });
  for (const [exclusive, status] of [[true, 403], [false, 200]]) {
    await using proxy = await startWithSecret({ ...allowing(api), logins: loginsAt(api) }, { secret: { exclusive } });
    const strangers = [
      ["", { headers: { authorization: "Bearer stranger" } }],
      ["", { headers: { authorization: basic(`${KEY}:${proxy.placeholder}`) } }],
      ["?api%5fkey=stranger", {}],
      ["", { method: "POST", body: new URLSearchParams({ token: KEY }) }],
    ];
    for (const [query, init] of strangers) {
      assert.equal((await proxy.fetch(api.url + query, { login, ...init })).status, status);
    }
    await proxy.fetch(api.url, { login, headers: { cookie: "session=stranger" } });
    assert.equal(api.requests.at(-1).headers.cookie, exclusive ? undefined : "session=stranger");
  }
});

Deno.test("a secret that cannot be a placeholder, or is not set, is refused at load", async () => {
  using folder = tempFolder();
  const policy = (name) =>
    folder.write("a.yaml", { tokens: [tokenHash("token")], secrets: { [name]: { hosts: ["a.test"] } } });

  assert.match(
    (await crabtrap(["check", "--policy", policy("AWS_SECRET_ACCESS_KEY")])).stderr,
    /a\.yaml:\d+: AWS_SECRET_ACCESS_KEY cannot .* signs/,
  );
  assert.equal((await crabtrap(["check", "--policy", policy("UNSET_TOKEN")])).code, 0);
  assert.match(
    (await crabtrap(["serve", "--policy", policy("UNSET_TOKEN"), "--listen", "127.0.0.1:0"])).stderr,
    /UNSET_TOKEN is not set/,
  );
});

Deno.test("a login goes to its issuer or where the policy says, and a key in a prompt is no login", async () => {
  using folder = tempFolder();
  const policy = folder.write("a.yaml", { mode: "observe", logins: loginsAt({ url: "named.test" }) });
  const [header, data] = [["-H", `Authorization: token ${KEY}`], (value) => ["-d", JSON.stringify(value)]];
  const cases = [
    [0, "api.github.com", header],
    [0, "named.test", header],
    [0, "named.test", data({ api_key: KEY })],
    [1, "other.test", header],
    [1, "api.github.com", ["-H", `X-Note: ${KEY}`]],
    [1, "named.test", data({ messages: [{ api_key: KEY }] })],
    [1, "named.test", data({ api_key: KEY, note: KEY })],
    [1, "named.test", ["-d", `GITHUB_TOKEN=${KEY}`]],
  ];
  const results = await Promise.all(
    cases.map(([, host, args]) => crabtrap(["check", "--policy", policy, "POST", `https://${host}/`, ...args])),
  );
  assert.deepEqual(results.map(({ code }) => code), cases.map(([code]) => code));
  assert.match(results[3].stdout, /guard.*logins: /);
});

Deno.test("no byte of a credential leaves in a body that streams, however it is cut or encoded", async () => {
  let received = "";
  const arrived = Promise.withResolvers();
  await using origin = await startRawOrigin((socket) =>
    socket.on("data", (data) => (received += data.toString("latin1")).includes("begins") && arrived.resolve())
  );
  await using proxy = await startProxy(allowing(origin));
  {
    using client = await proxy.tunnel(origin);
    await client.send(
      `${head("POST /", `Host: ${origin.authority}`, "Content-Length: 1000")}it begins ${KEY.slice(0, 25)}`,
    );
    await arrived.promise;
    assert.equal((await client.ask(`${KEY.slice(25)} and ends`)).status, 403);
  }
  const large = filler(9e6);
  const bodies = [
    [`${large} ${btoa(`x=${KEY}`)}`, {}],
    [`${large} ${Buffer.from(KEY).toString("hex")}`, {}],
    [Buffer.from(`${filler(2e5)} ${KEY} ${filler(1e4)}`, "utf16le"), {}],
    [zlib.gzipSync(`${large} ${KEY}`, { level: 0 }), { "content-encoding": "gzip" }],
    [zlib.zstdCompressSync(`${large} ${KEY} ${large}`), { "content-encoding": "zstd" }],
  ];
  for (const [body, headers] of bodies) {
    using client = await proxy.tunnel(origin);
    const fields = Object.entries({ ...headers, host: origin.authority, "content-length": body.length }).map((field) =>
      field.join(": ")
    );
    await client.send(head("POST /", ...fields));
    assert.match((await client.ask(body)).body, /carries a credential/);
  }
  assert.ok(received.length > 2e7 && !received.includes(KEY.slice(4, 12)));
});

Deno.test("a large compressed body without a credential arrives as it was sent", async () => {
  await using origin = await startOrigin();
  await using proxy = await startProxy(allowing(origin));
  const headers = { "content-encoding": "gzip", "content-type": "application/json" };
  const post = (body) => proxy.fetch(origin.url, { method: "POST", body, headers });

  for (const body of [zlib.gzipSync(filler(2e7), { level: 1 }), zlib.gzipSync(" ".repeat(1e7))]) {
    await post(body);
    assert.ok(origin.requests.at(-1).body.equals(body));
  }
  assert.equal((await post(zlib.gzipSync(" ".repeat(1e7) + KEY))).status, 403);
});

Deno.test("a rule can mask credentials, keeping the login, or let them through", async () => {
  await using origin = await startOrigin();
  const allow = [
    { prefix: origin.url },
    ...["mask", "allow"].map((leaks) => ({ prefix: `${origin.url}/${leaks}`, leaks })),
  ];
  await using proxy = await startProxy({ ...allowing(origin), allow, logins: loginsAt(origin) });
  const prompt = (key, size) => JSON.stringify({ text: `${filler(size)} ${key}\nmore` });
  const post = async (path, body, headers = {}) => {
    const { status, text } = await proxy.fetch(origin.url + path, {
      method: "POST",
      body,
      headers: { "x-api-key": KEY, "x-note": KEY, ...headers },
    });
    assert.equal(status, 200, text);
    return origin.requests.at(-1);
  };
  const stars = "*".repeat(KEY.length);

  for (const size of [16, 1e6]) {
    const { body, headers } = await post("/mask", prompt(KEY, size));
    assert.deepEqual([`${body}` === prompt(stars, size), headers["x-api-key"], headers["x-note"]], [true, KEY, stars]);
    const packed = await post("/mask", zlib.zstdCompressSync(prompt(KEY, size)), { "content-encoding": "zstd" });
    assert.ok(`${zlib.zstdDecompressSync(packed.body)}` === prompt(stars, size));
  }
  assert.equal(`${(await post("/allow", KEY)).body}`, KEY);
});

Deno.test("a credential in a WebSocket message closes the socket, even across frames", async () => {
  await using origin = await startOrigin();
  const messages = [];
  new WebSocketServer({ server: origin.server }).on(
    "connection",
    (socket) => socket.on("error", () => {}).on("message", (data) => socket.send(messages.push(`${data}`))),
  );
  await using proxy = await startProxy(allowing(origin));
  using client = await proxy.tunnel(origin);
  await client.send(handshake(origin) + frame("ends in ghp_"));
  await client.head();
  await client.take(3);

  await client.send(frame(KEY.slice(0, 20), 0x01) + frame(KEY.slice(20), 0x80));

  await client.rest();
  await proxy.stop();
  const [{ decision, reason }] = await proxy.records();
  assert.deepEqual([messages, decision], [["ends in ghp_"], "deny"]);
  assert.match(reason, /in its messages/);
});

Deno.test("credentials of every kind, in every position, reach no judge, journal, database, log or agent", async () => {
  await using api = await startOrigin({
    host: "api.localhost",
    respond: ({ headers }, response) => response.end(JSON.stringify(headers)),
  });
  await using origin = await startOrigin();
  await using model = await startModel();
  const allow = [{ prefix: `${origin.url}/ruled` }, { prefix: `${origin.url}/sent`, leaks: "allow" }];
  const logins = CREDENTIALS.flatMap(({ kind }) => kind === "private key" ? [] : { origin: origin.url, kind });
  const fetched = Object.fromEntries(
    ["file", "command", "client", "refresh", "minted", "aws", "session"].map((name) => [name, madeUp(name, 40)]),
  );
  await using tokens = await startOrigin({
    respond: (_, response) => json(response, { access_token: fetched.minted }),
  });
  using folder = tempFolder();
  const hosts = ["api.localhost"];
  const secrets = {
    FILE: { hosts, file: folder.write("file", fetched.file) },
    COMMAND: { hosts, command: ["cat", folder.write("command", fetched.command)] },
    MINTED: {
      hosts,
      oauth: { token_url: tokens.url, client_id: "a", client_secret: "CLIENT", refresh_token: "REFRESH" },
    },
    AWS_SECRET_ACCESS_KEY: { hosts, aws: {} },
  };
  const aws = {
    AWS_ACCESS_KEY_ID: "made-up-id",
    AWS_SECRET_ACCESS_KEY: fetched.aws,
    AWS_SESSION_TOKEN: fetched.session,
  };
  const env = { ...model.env, ...aws, CLIENT: fetched.client, REFRESH: fetched.refresh };
  await using proxy = await startWithSecret({ instructions: "Be good.", allow, logins, secrets }, { env });
  const named = "hunter2hunter2";
  const headers = Object.fromEntries(
    ["API_TOKEN", "FILE", "COMMAND", "MINTED"].map((name, at) => [`x-token-${at}`, proxy.variables[name]]),
  );
  const agentSaw = [(await proxy.fetch(api.url, { login, headers })).text];
  assert.equal(api.requests[0].headers["x-token-3"], fetched.minted);
  const post = async (url, init = {}) =>
    agentSaw.push((await proxy.fetch(url, { login, method: "POST", ...init })).text);
  const multipart = new FormData();
  multipart.set("password", named);

  const values = [...CREDENTIALS.map(({ value }) => value), REAL, ...Object.values(fetched)];
  for (const path of ["/ruled", "/sent", "/judged"]) {
    const url = origin.url + path;
    for (const value of values) {
      const line = value.replaceAll("\n", "\\n");
      await post(`${url}/${encodeURIComponent(value)}?q=${encodeURIComponent(value)}`, {
        headers: { "x-note": line, referer: btoa(value) },
      });
      await post(url, { headers: { authorization: `Bearer ${line}`, cookie: `a=${line}` } });
      await post(url, { body: JSON.stringify({ deep: [value] }) });
      await post(url, { body: zlib.gzipSync(value), headers: { "content-encoding": "gzip" } });
      await post(url, { body: `${filler(16 * 1024 - 32)} ${value} ${filler(800)}` });
    }
    await post(`${url}?pass%77ord=${named}`, {
      headers: { "x-auth-token": named, authorization: basic(`me:${named}`) },
    });
    for (
      const body of [
        JSON.stringify({ a: { client_secret: named } }),
        new URLSearchParams({ password: named }),
        multipart,
      ]
    ) await post(url, { body });
  }
  using client = await proxy.connect();
  agentSaw.push((await client.ask(head(`GET http://${KEY}.localhost/`, `Proxy-Authorization: ${basic(login)}`))).body);

  // Opened before the stop, which deletes what a slow run has loaded meanwhile.
  const segments = listSegments(journalFolder({ home: proxy.home })).map((path) => Deno.openSync(path));
  const written = await proxy.everything();
  const journal = (await Promise.all(segments.map(({ readable }) => new Response(readable).text()))).join();
  const records = await proxy.records();
  assert.equal(records.length, agentSaw.length);
  assert.ok(model.calls.length > values.length / 2, `${model.calls.length} calls`);
  assert.ok(journal.includes("[redacted"));
  const places = {
    judge: JSON.stringify(model.calls),
    journal,
    database: JSON.stringify(records),
    "the output or the home": written,
    agent: agentSaw.join(),
  };
  for (const [place, text] of Object.entries(places)) {
    for (const value of [...values, named]) {
      const core = value.match(/[A-Za-z\d]{10,}/g).sort((a, b) => b.length - a.length)[0].slice(-12);
      for (const spelled of [core, btoa(value).slice(value.length >> 1).slice(0, 20)]) {
        assert.ok(!text.toLowerCase().includes(spelled.toLowerCase()), `${place} holds ${value}`);
      }
    }
  }
});
