import { execFileSync } from "node:child_process";
import { startOrigin } from "../support/origin.ts";

/** Serves the repositories under `root` by smart HTTP, with `git http-backend` as a CGI program. */
export function startGitOrigin(root) {
  return startOrigin({
    respond({ url, method, headers }, response, body) {
      const [path, query = ""] = url.split("?");
      const output = execFileSync("git", ["http-backend"], {
        input: body,
        maxBuffer: Infinity,
        env: {
          PATH: Deno.env.get("PATH"),
          GIT_PROJECT_ROOT: root,
          GIT_HTTP_EXPORT_ALL: "1",
          GIT_PROTOCOL: headers["git-protocol"] ?? "",
          REMOTE_USER: "agent",
          REQUEST_METHOD: method,
          PATH_INFO: path,
          QUERY_STRING: query,
          CONTENT_TYPE: headers["content-type"] ?? "",
          HTTP_CONTENT_ENCODING: headers["content-encoding"] ?? "",
        },
      });
      const end = output.indexOf("\r\n\r\n");
      const fields = output.toString("latin1", 0, end).split("\r\n").map((line) => line.split(": "));
      const { Status = "200", ...rest } = Object.fromEntries(fields);
      response.writeHead(parseInt(Status), rest).end(output.subarray(end + 4));
    },
  });
}
