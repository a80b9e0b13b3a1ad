import assert from "node:assert/strict";
import { run } from "./command.ts";
import { startOrigin } from "./origin.ts";

/** A Python with OpenTelemetry's own `opentelemetry-proto`. */
export const DECODER = "otlp-python";

const DECODE = `
import base64, json, sys
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
for line in sys.stdin:
    request = ExportLogsServiceRequest.FromString(base64.b64decode(line))
    size = request.ByteSize()
    request.DiscardUnknownFields()
    assert request.ByteSize() == size, "it has fields that the protocol lacks"
    print(json.dumps(MessageToDict(request)))`;

/** `status(body)` says how it answers. `taken` has the bodies that it has accepted. */
export async function startCollector(status = () => 200) {
  const taken = [];
  const origin = await startOrigin({
    secure: false,
    host: "127.0.0.1",
    respond(_, response, body) {
      response.statusCode = status(body);
      if (response.statusCode === 200) taken.push(body);
      response.setHeader("Content-Type", "application/x-protobuf").end();
    },
  });
  return {
    ...origin,
    taken,
    /** Each log record that it has accepted, as the protocol's own definitions read it, with plain `attributes`. */
    async logs() {
      const stdin = taken.map((body) => `${body.toString("base64")}\n`).join("");
      const { code, stdout, stderr } = await run([DECODER, "-c", DECODE], { stdin });
      assert.equal(code, 0, stderr);
      const plain = (list = []) =>
        Object.fromEntries(
          list.map(({ key, value }) => [key, value.intValue ? Number(value.intValue) : Object.values(value)[0]]),
        );
      return stdout.trim().split("\n").flatMap((line) => JSON.parse(line).resourceLogs ?? []).flatMap((
        { resource, scopeLogs },
      ) =>
        scopeLogs[0].logRecords.map((log) => ({
          ...log,
          attributes: plain(log.attributes),
          resource: plain(resource.attributes),
        }))
      );
    },
  };
}
