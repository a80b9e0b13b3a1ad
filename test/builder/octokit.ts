import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const SCENARIOS = fileURLToPath(new URL("scenarios/api.github.com", import.meta.resolve("@octokit/fixtures")));

/** The requests that the Octokit project recorded from GitHub. */
export const OCTOKIT = readdirSync(SCENARIOS).sort()
  .flatMap((name) => JSON.parse(readFileSync(join(SCENARIOS, name, "normalized-fixture.json"), "utf8")))
  .map(({ method, scope, path, body, reqheaders }) => ({
    method: method.toUpperCase(),
    url: scope.replace(":443", "") + path,
    headers: reqheaders["content-type"] ? [["Content-Type", reqheaders["content-type"]]] : [],
    body: typeof body === "string" ? body : JSON.stringify(body),
  }));
