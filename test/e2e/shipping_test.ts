import * as conventions from "@opentelemetry/semantic-conventions/incubating";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { ids, logged, opening } from "../audit/records.ts";
import { testAuthority } from "../support/certificates.ts";
import { DECODER, startCollector } from "../support/collector.ts";
import {
  COMMAND,
  crabtrap,
  eventually,
  findProgram,
  jsonLines,
  start,
  tempFolder,
  testUnless,
  testWith,
} from "../support/command.ts";
import { startOrigin } from "../support/origin.ts";
import { freshDatabase, MISSING_INITDB, MISSING_SERVER, startPostgres } from "../support/postgres.ts";
import { allowing, startProxy } from "../support/proxy.ts";

const MISSING_FLEET = MISSING_SERVER ?? (findProgram(DECODER) ? undefined : DECODER);
const requestsIn = (logs) => logs.filter(({ eventName }) => eventName === "crabtrap.request");

testWith(
  [DECODER],
  "a record reaches the collector under the standard names, with its trace and without its body",
  async () => {
    await using collector = await startCollector();
    await using origin = await startOrigin();
    const env = {
      CRABTRAP_OTLP_ENDPOINT: collector.url,
      CRABTRAP_OTLP_HEADERS: "Authorization=Bearer%20a=b, X-Team=red",
    };
    await using proxy = await startProxy(allowing(origin), { env });
    const [trace, span] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];
    const headers = { traceparent: `00-${trace}-${span}-01`, "user-agent": "bot/1", "x-note": "private" };

    await proxy.fetch(`${origin.url}/a?b=c`, { method: "POST", headers, body: "private" });
    await proxy.fetch("https://denied.example.com/", {
      method: "PURGE",
      headers: { traceparent: `00-${"0".repeat(32)}-${span}-01` },
    });
    await eventually(() => collector.taken.some((body) => body.includes("PURGE")));

    const logs = await collector.logs();
    const [[allowed, denied], [record]] = [requestsIn(logs), await proxy.records()];
    assert.partialDeepStrictEqual(allowed, {
      timeUnixNano: `${Date.parse(record.time)}000000`,
      severityNumber: "SEVERITY_NUMBER_INFO",
      traceId: Buffer.from(trace, "hex").toString("base64"),
      spanId: Buffer.from(span, "hex").toString("base64"),
      flags: 1,
      resource: { "service.name": "crabtrap" },
      attributes: {
        "log.record.uid": record.id,
        "http.request.method": "POST",
        "url.full": `${origin.url}/a?b=c`,
        "server.address": "localhost",
        "server.port": origin.port,
        "user_agent.original": "bot/1",
        "http.response.status_code": 200,
        "http.request.body.size": 7,
        "gen_ai.agent.name": "agent",
        "crabtrap.decision": "allow",
        "crabtrap.cursor": record.cursor,
      },
    });
    assert.partialDeepStrictEqual(denied, {
      severityNumber: "SEVERITY_NUMBER_WARN",
      attributes: {
        "http.request.method": "_OTHER",
        "http.request.method_original": "PURGE",
        "crabtrap.code": "no_rule",
      },
    });
    assert.equal(denied.traceId, undefined);
    const names = logs.flatMap(({ attributes }) => Object.keys(attributes)).filter((name) =>
      !name.startsWith("crabtrap.")
    );
    assert.deepEqual(new Set(names).difference(new Set(Object.values(conventions))), new Set());
    assert(!Buffer.concat(collector.taken).includes("private"));
    assert.partialDeepStrictEqual(collector.requests[0], {
      url: "/v1/logs",
      headers: { "content-type": "application/x-protobuf", authorization: "Bearer a=b", "x-team": "red" },
    });
  },
);

testUnless(
  MISSING_FLEET,
  "a fleet sends each record once, through an outage and a record that is refused",
  async () => {
    let down = true;
    await using collector = await startCollector((body) => down ? 503 : body.includes("/poison") ? 400 : 200);
    await using database = await freshDatabase();
    await using origin = await startOrigin();
    const { certPath, keyPath } = testAuthority();
    const shared = { CRABTRAP_DATABASE_URL: database.url, CRABTRAP_CA_CERT: certPath, CRABTRAP_CA_KEY: keyPath };
    const env = { ...shared, CRABTRAP_OTLP_ENDPOINT: `${collector.url}/v1/logs` };
    await using one = await startProxy(allowing(origin), { env });
    await using other = await startProxy(allowing(origin), { env });
    const paths = Array.from({ length: 60 }, (_, at) => `/${at}`);

    for (const [at, path] of paths.entries()) {
      if (at === 30) {
        await one.fetch(`${origin.url}/poison`);
        await eventually(() => collector.requests.length > 1);
        down = false;
      }
      assert.equal((await [one, other][at % 2].fetch(origin.url + path)).status, 200);
    }
    await eventually(() => ["/58", "/59"].every((path) => Buffer.concat(collector.taken).includes(origin.url + path)));
    const said = (await Promise.all([one.stop(), other.stop()])).map(({ stderr }) => stderr).join();

    const logs = await collector.logs();
    assert.deepEqual(
      requestsIn(logs).map(({ attributes }) => attributes["url.full"]).sort(),
      paths.map((path) => origin.url + path).sort(),
    );
    assert.match(said, /waits for the collector/);
    assert.match(said, /refuses \S+ with 400/);

    // What the collector holds is enough to verify on a machine that has no secret.
    using folder = tempFolder();
    const seals = logs.filter(({ eventName }) => eventName === "crabtrap.seal").map(({ body }) => body.stringValue);
    const verify = ["audit", "verify", "--format", "json", "--seals", folder.write("seals.jsonl", seals.join("\n"))];
    const { stdout } = await crabtrap([...verify, "--database-url", database.url]);
    assert.partialDeepStrictEqual(JSON.parse(stdout), { intact: true, sealed: 61, chains: 2, open_chains: 0 });
    assert.equal((await one.command(["audit", "verify"])).code, 0);
  },
);

testUnless(
  MISSING_INITDB,
  "--follow --after outlives the database, and a new reader goes on where it ended",
  async () => {
    using server = startPostgres();
    using home = tempFolder();
    const location = { home: home.path, databaseUrl: server.url };
    const env = { CRABTRAP_HOME: home.path, CRABTRAP_DATABASE_URL: server.url };
    const audit = (cursor) => ["audit", "--format", "json", "--after", cursor];
    const first = await logged(location, [opening(), opening()]);
    await using follower = start([...COMMAND, ...audit(""), "--follow"], { env });
    await follower.printed(RegExp(first[1].id), "stdout");

    server.stop();
    const second = await logged(location, [opening()]);
    await follower.printed(/Waiting for the database/);
    server.start();
    await follower.printed(RegExp(`${second[0].id}.*\n`), "stdout");
    follower.signal("SIGKILL");
    const shipped = jsonLines((await follower.exited).stdout);
    const third = await logged(location, [opening()]);

    shipped.push(...jsonLines((await crabtrap(audit(shipped.at(-1).cursor), { env })).stdout));
    assert.deepEqual(ids(shipped), ids([...first, ...second, ...third]));
  },
);
