/** Prompts as a coding agent sends them: JSON that quotes source code. */
import { Buffer } from "node:buffer";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { requestHead } from "./client.ts";
import { type Origin, PATHS } from "./origin.ts";

let sources: string[] | undefined;

export function sourceFiles(): string[] {
  return sources ??= globSync(
    join(import.meta.dirname!, "../../src/{pipeline,server,cli,app,admin,decide,audit}/**/*.{ts,md,css}"),
  )
    .sort().map((file) => readFileSync(file, "utf8"));
}

/** It begins at the source file with this number, so that a longer one repeats a shorter and adds to it. */
export function promptOf(bytes: number, first: number = 0): Buffer {
  const sources = sourceFiles();
  const messages: object[] = [];
  for (let left = bytes; left > 0;) {
    const content = sources[(first + messages.length) % sources.length].slice(0, left);
    messages.push({ role: messages.length % 2 ? "assistant" : "user", content });
    left -= JSON.stringify(messages.at(-1)).length;
  }
  return Buffer.from(JSON.stringify({ model: "example", messages }));
}

export function promptRequest(origin: Origin, body: Buffer, key = "not-a-credential", path = PATHS.prompt): Buffer {
  const head = requestHead(origin, path, body.length).toString();
  return Buffer.concat([
    Buffer.from(head.replace("not-a-credential", key).replace("text/plain", "application/json")),
    body,
  ]);
}
