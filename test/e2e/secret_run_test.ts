import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { isSigned } from "../clients/sigv4.ts";
import { sandboxTest, stage, waitFor } from "../sandbox/stage.ts";
import { startOrigin } from "../support/origin.ts";
import { allowing } from "../support/proxy.ts";
import { madeUp } from "../support/secrets.ts";

sandboxTest(
  ["python3"],
  "under run, AWS's keys and the tokens of Telegram and Discord are placeholders by default",
  async () => {
    const real = {
      AWS_ACCESS_KEY_ID: `ASIA${madeUp("id", 16).toUpperCase()}`,
      AWS_SECRET_ACCESS_KEY: madeUp("secret", 40),
      AWS_SESSION_TOKEN: madeUp("session", 300),
      BOT: `123456:AA${madeUp("telegram", 33)}`,
      DISCORD_TOKEN: `M${madeUp("discord", 25)}.Gh1jKl.${madeUp("discord's", 38)}`,
    };
    await using aws = await startOrigin({
      host: "aws.localhost",
      respond(request, response, body) {
        const signed = isSigned(request, body, real.AWS_SECRET_ACCESS_KEY) &&
          request.headers["x-amz-security-token"] === real.AWS_SESSION_TOKEN;
        response.writeHead(signed ? 200 : 403).end('{"TableNames":["orders"]}');
      },
    });
    using here = stage(allowing(aws));
    const python =
      `import boto3; print(boto3.client("dynamodb", "eu-west-1", endpoint_url="${aws.url}").list_tables()["TableNames"])`;

    const printed = await here.inside(`env; python3 -c '${python}'`, {
      env: { ...real, AWS_ENDPOINT_URL: aws.url, AWS_EC2_METADATA_DISABLED: "true" },
    });

    assert.deepEqual(Object.values(real).filter((value) => printed.includes(value)), []);
    for (const pattern of [/^BOT=123456:AA\w{33}$/m, /^DISCORD_TOKEN=\w{72}$/m, /\['orders'\]/]) {
      assert.match(
        printed,
        pattern,
      );
    }
  },
);

sandboxTest(["curl"], "under run, a secret's file and script are out of reach, also after a rotation", async () => {
  const values = ["first", "second", "printed"].map((name) => madeUp(name));
  await using api = await startOrigin({ host: "api.localhost" });
  const hosts = ["api.localhost"];
  const secrets = {
    FROM_FILE: { hosts, file: "home/project/keys/key", refresh: "1s" },
    FROM_SCRIPT: { hosts, command: ["./home/project/bin/print"] },
  };
  const script = `#!/bin/sh\necho ${values[2]}\n`;
  using here = stage({ ...allowing(api), secrets }, { "project/keys/key": values[0], "project/bin/print": script });

  await using running = here.start(`
    cat keys/key bin/print; echo changed > bin/print; mv bin old && mkdir bin && echo changed > bin/print
    echo waiting; ${waitFor("rotated")}; while test -s keys/key; do sleep 0.05; done; sleep 1; cat keys/key
    curl -s ${api.url} -H "Authorization: Bearer $FROM_FILE" -H "X-Api-Key: $FROM_SCRIPT" -d "token=$FROM_FILE"`);
  await running.printed(/waiting/, "stdout");
  renameSync(here.write("project/keys/new", values[1]), `${here.project}/keys/key`);
  here.write("project/rotated", "");
  const { stdout, stderr } = await running.exited;

  const { authorization, "x-api-key": key } = api.requests[0].headers;
  assert.deepEqual([authorization, key, here.read("project/bin/print")], [`Bearer ${values[1]}`, values[2], script]);
  assert.match(stderr, /only the placeholder of FROM_FILE.*fields: \[token\]/);
  assert.deepEqual(values.filter((value) => (stdout + stderr).includes(value)), []);
});
