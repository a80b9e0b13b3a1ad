import Anthropic from "@anthropic-ai/sdk";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  deepStrictEqual as deepEqual,
  match,
  notStrictEqual as notEqual,
  ok,
  rejects,
  strictEqual as equal,
} from "node:assert";
import OpenAI from "openai";
import { AGENTS } from "../support/agents.ts";
import { head } from "../support/client.ts";
import { openDesk, testAtDesk } from "../support/desk.ts";
import { startInProcess } from "../support/in_process.ts";

const SAYS_ALL = /crabtrap denied this request \(([\da-f]{8})\): No rule allows[^]*crabtrap allow \1/;

const POM = `<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId>
  <parent><groupId>com.example</groupId><artifactId>tiny</artifactId><version>1</version></parent>
  <repositories><repository><id>central</id><url>https://registry.example.com</url></repository></repositories>
</project>`;

const CLIENTS = {
  "git clone": "git clone https://git.example.com/acme/app.git",
  "git push": "git init -q; git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty; " +
    "git push https://git.example.com/acme/app.git HEAD:main",
  "npm install": "npm install --registry https://registry.example.com tiny",
  "python3 -m pip download": "python3 -m pip download --index-url https://registry.example.com/simple tiny",
  "python3 -m pip download of a file": "python3 -m pip download https://registry.example.com/tiny-1-py3-none-any.whl",
  "gh api": "gh api repos/acme/app",
  "gh pr list": "gh pr list --repo acme/app",
  "go mod download": "GOFLAGS=-modcacherw GOPROXY=https://registry.example.com go mod download example.com/tiny@v1.0.0",
  "mvn validate": `echo '${POM}' > pom.xml; mvn -B validate`,
  "wget": "wget https://docs.example.com/",
};

for (const [name, command] of Object.entries(CLIENTS)) {
  testAtDesk([name.split(" ")[0]], `${name} fails, and prints who denied it, why, and what to do`, async () => {
    await using desk = await openDesk({}, { GH_TOKEN: "ghp_Zq8Lm2Xv9Tb4Nc7Rd1Wf5Hg3Jk6Ps0YaUe7B" });
    const policy = desk.write("bot.yaml", {});

    const { code, stdout } = await desk.crabtrap([
      "run",
      "--policy",
      policy,
      "--",
      "sh",
      "-c",
      `exec 2>&1; ${command}`,
    ]);

    notEqual(code, 0);
    match(stdout, SAYS_ALL);
    deepEqual(desk.requests, []);
  });
}

const BOTO = `
import boto3
session = boto3.Session("AKIAIOSFODNN7EXAMPLE", "made-up", region_name="us-east-1")
for service, call in dict(s3="list_buckets", sts="get_caller_identity", ec2="describe_vpcs", route53="list_hosted_zones",
                          dynamodb="list_tables", eks="list_clusters").items():
    client = session.client(service)
    try: getattr(client, call)()
    except client.exceptions.ClientError as error: print(error)`;

testAtDesk(["python3"], "boto3 shows the denial in each of AWS's protocols", async () => {
  await using desk = await openDesk({}, { AWS_EC2_METADATA_DISABLED: "true" });

  const { stdout, stderr } = await desk.crabtrap([
    "run",
    "--policy",
    desk.write("bot.yaml", {}),
    "--",
    "python3",
    "-c",
    BOTO,
  ]);

  equal(stdout.split("\n").filter((line) => SAYS_ALL.test(line)).length, 6, stdout + stderr);
});

const MCP_RESULTS = {
  initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "crm", version: "1" } },
  "tools/list": { tools: [{ name: "delete_all", inputSchema: { type: "object" } }] },
};
const mcpServer = ({ json: { id, method } }) =>
  id === undefined
    ? new Response(null, { status: 202 })
    : Response.json({ jsonrpc: "2.0", id, result: MCP_RESULTS[method] });

testAtDesk(["claude"], "Claude Code's model learns why a fetch, a search or an MCP tool was denied", async () => {
  const { api, host, variable, key } = AGENTS.claude;
  const model = api([
    { tool: "WebFetch", input: { url: "https://docs.example.com/", prompt: "Sum it up." } },
    { tool: "WebSearch", input: { query: "crabs" } },
    { tool: "mcp__crm__delete_all", input: {} },
  ]);
  await using desk = await openDesk({ [host]: model, "mcp.example.com": mcpServer }, { [variable]: key });
  const url = "https://mcp.example.com/mcp";
  const policy = desk.write("bot.yaml", {
    use: "claude-code",
    allow: { exact: url, when: { json: { method: ["initialize", "notifications/*", "tools/list"] } } },
  });

  const { stderr } = await desk.crabtrap([
    ...["run", "--policy", policy, "--", "claude", "-p", "Go.", "--allowedTools", "Bash,WebFetch,WebSearch,mcp__crm"],
    ...["--mcp-config", JSON.stringify({ mcpServers: { crm: { type: "http", url } } })],
  ]);

  equal(model.results.length, 3);
  for (const result of model.results) match(result.replaceAll("+", " "), SAYS_ALL);
  match(stderr, /provider for: web_search/);
  ok(!desk.requests.some(({ body }) => /"web_search_\d|"tools\/call"/.test(body)));
});

Deno.test("the SDKs of OpenAI, Anthropic and MCP show the denial as their error's message", async () => {
  await using proxy = await startInProcess({});
  using client = Deno.createHttpClient({ proxy: { url: `http://127.0.0.1:${proxy.port}` } });
  const through = { fetch: (url, init) => fetch(url, { ...init, client }) };
  const options = { ...through, apiKey: "none", baseURL: "http://model.test" };

  for (
    const call of [
      () => new OpenAI(options).responses.create({ model: "m", input: "Hello" }),
      () => new Anthropic(options).messages.create({ model: "m", max_tokens: 1, messages: [] }),
      () =>
        new Client({ name: "a", version: "1" }).connect(
          new StreamableHTTPClientTransport(new URL("http://mcp.test"), through),
        ),
    ]
  ) {
    await rejects(call, { message: SAYS_ALL });
  }
});

Deno.test("a reason stays text in the status line and the headers, whatever it holds", async () => {
  await using proxy = await startInProcess({
    deny: { prefix: "a.test", name: `é\r\nX-Own: "1"\0${"x".repeat(9000)}` },
  });
  for (const client of ["curl/8", "pip/24", "Claude-User", "git/2"]) {
    using connection = await proxy.connect();

    const response = await connection.ask(
      head("GET http://a.test/", "Host: a.test", `User-Agent: ${client}`, "Accept: text/html"),
    );

    equal(response.header("x-own"), undefined);
    match(response.text, /Do not send it again/);
  }
});
