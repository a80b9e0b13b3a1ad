import { X509Certificate } from "node:crypto";
import type { Settings } from "../app/settings.ts";
import { openAuthority, replaceAuthority } from "../ca/authority.ts";
import { notice, print, printable, shellWord } from "./output.ts";

export default async function caInit(options: Settings & { force?: boolean }): Promise<void> {
  const { certPath, certPem } = await (options.force ? replaceAuthority : openAuthority)(options);
  const { fingerprint256, validTo } = new X509Certificate(certPem);
  const file = shellWord(certPath);
  const lines = [
    `CA certificate  ${certPath}`,
    `SHA-256         ${fingerprint256}`,
    `Expires         ${new Date(validTo).toISOString().slice(0, 10)}`,
    "",
    "Have the agent trust it, in one of these ways:",
    "  One command     crabtrap run --policy agent.yaml -- COMMAND",
    '  One shell       eval "$(crabtrap env)"',
    `  curl            curl --proxy http://127.0.0.1:8080 --cacert ${file} URL`,
    `  Debian, Ubuntu  cp ${file} /usr/local/share/ca-certificates/crabtrap.crt && update-ca-certificates`,
    `  Fedora, RHEL    trust anchor ${file}`,
    "",
    "Whoever has the CA's key can pose as any site to those who trust it. Install it system-wide only",
    "in the agent's own container or machine.",
  ];
  await print(lines.map(printable).join("\n"));
  if (options.force) notice("A running proxy signs with the old CA until it is restarted.");
}
