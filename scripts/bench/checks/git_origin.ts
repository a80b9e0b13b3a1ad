/** Real git at both ends of a check: a repository's first commit, and its server. */
import { Buffer } from "node:buffer";
import { createServer } from "node:https";
import { getRequestListener } from "@hono/node-server";
import { FLUSH, pktLine } from "../../../src/request/git/commands.ts";
import type { Route } from "../client.ts";
import { findProgram } from "../processes.ts";
import { PORT } from "./own_origin.ts";

/** Straight into a pack, so that git need not compress the files again to send them. */
export async function commit(repository: string, files: Iterable<Uint8Array | string>): Promise<void> {
  const args = ["-C", repository, "fast-import", "--quiet", "--depth=0"];
  const importer = new Deno.Command(findProgram("git"), { args, stdin: "piped" }).spawn();
  const writer = importer.stdin.getWriter();
  const write = (data: Uint8Array | string) =>
    writer.write(typeof data === "string" ? new TextEncoder().encode(data) : data);
  await write("commit refs/heads/agent/work\ncommitter A <a@example.com> 0 +0000\ndata 3\nAdd\n");
  let count = 0;
  for (const file of files) {
    await write(`M 100644 inline ${count % 100}/${count++}\ndata ${Buffer.byteLength(file)}\n`);
    await write(file);
  }
  await writer.close();
  if (!(await importer.status).success) throw new Error("git fast-import failed");
}

/** Not on `Deno.serve`, which now and then takes a minute to pass on a large upload that it has already read. */
export function serveGit({ origin }: Route, repositoryAt: (url: string) => string): AsyncDisposable {
  const answer = (request: Request): Response => answerGit(request, repositoryAt(request.url));
  const listener = getRequestListener(answer, { overrideGlobalObjects: false });
  return createServer(origin.mint("localhost"), listener).listen(PORT, "127.0.0.1");
}

/** git's smart HTTP, in the first version of its protocol. */
function answerGit({ url, headers, body }: Request, repository: string): Response {
  const service = url.endsWith("receive-pack") ? "receive-pack" : "upload-pack";
  const args = [service, "--stateless-rpc", ...body ? [] : ["--advertise-refs"], repository];
  const git = new Deno.Command(findProgram("git"), { args, stdin: body ? "piped" : "null", stdout: "piped" }).spawn();
  const sent = headers.has("content-encoding") ? body?.pipeThrough(new DecompressionStream("gzip")) : body;
  sent?.pipeTo(git.stdin).catch(console.error);
  async function* output(): AsyncIterable<Uint8Array> {
    if (!body) yield Buffer.concat([pktLine(`# service=git-${service}\n`), FLUSH]);
    yield* git.stdout;
  }
  const type = `application/x-git-${service}-${body ? "result" : "advertisement"}`;
  return new Response(ReadableStream.from(output()), { headers: { "Content-Type": type } });
}
