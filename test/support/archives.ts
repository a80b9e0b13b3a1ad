/** Archives from the real `tar` and `zip`, and the bodies that carry them. */
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { tempFolder } from "./command.ts";

const COMMANDS = {
  tar: 'tar -c "$@"',
  tgz: 'tar -cz "$@"',
  zip: 'zip -q out.zip "$@" && cat out.zip',
  "streamed zip": 'zip -q - "$@" | cat',
  "encrypted zip": 'zip -q -P password - "$@"',
};

export function archived(format, files) {
  using folder = tempFolder();
  for (const [name, content] of Object.entries(files)) folder.write(name, content);
  return execFileSync("sh", ["-c", COMMANDS[format], "-", ...Object.keys(files)], {
    cwd: folder.path,
    maxBuffer: Infinity,
  });
}

export const MULTIPART_TYPE = "multipart/form-data; boundary=edge";

export function multipart(files) {
  const parts = Object.entries(files).flatMap(([name, content]) => [
    `--edge\r\nContent-Disposition: form-data; name="${name}"; filename="${name}"\r\n\r\n`,
    content,
    "\r\n",
  ]);
  return Buffer.concat([...parts, "--edge--\r\n"].map((part) => Buffer.from(part)));
}

export function npmPublish(tarball) {
  const attachment = { content_type: "application/octet-stream", data: tarball.toString("base64") };
  return Buffer.from(JSON.stringify({ name: "tiny", _attachments: { "tiny-1.0.0.tgz": attachment } }));
}
