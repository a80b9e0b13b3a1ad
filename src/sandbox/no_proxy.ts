/** The hosts of `--no-proxy`, in the spelling that most clients read. */
import { isIPv6 } from "node:net";
import { UserError } from "../errors.ts";

const NAME_OR_IPV4 = /^\.?[\w-]+(?:\.[\w-]+)*(?::\d{1,5})?$/;

export function readNoProxy(list = ""): string[] {
  return list.split(/[\s,]+/).filter(Boolean).map((entry) => {
    // Brackets crash httpx, and curl takes `*.` literally.
    const host = entry.replace(/^\[(.*)\]$/, "$1").replace(/^\*\./, ".");
    if (isIPv6(host) || NAME_OR_IPV4.test(host)) return host;
    throw new UserError(
      `--no-proxy cannot take ${JSON.stringify(entry)}. ` +
        "Give names or addresses, such as localhost:3000,.internal.example,::1. An IPv6 address takes no port.",
    );
  });
}
