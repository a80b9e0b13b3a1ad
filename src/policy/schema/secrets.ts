/** A policy's `secrets`. */
import { z } from "zod";
import { whyUnswappable } from "../../credentials/placeholder.ts";
import { PatternError, readHostPattern } from "../pattern.ts";
import { list, optional, reading } from "./parts.ts";

export const secretHosts = list(
  z.string().transform((text, context) => reading(() => readSecretHost(text.trim()), text, context)),
).refine((hosts) => hosts.length > 0, "must list the hosts that the secret may be sent to");

const secret = z.strictObject({
  hosts: secretHosts,
  exclusive: optional(z.boolean()).describe(
    "Whether those hosts take no other credential. They take none, unless this is false.",
  ),
});

function readSecretHost(text: string): string {
  const { host, port } = /^\*$|\//.test(text) ? { host: "", port: 0 } : readHostPattern(text);
  if (port !== undefined) throw new PatternError("must be a host's name alone; a secret goes over https, to any port");
  return host;
}

function refuseUnswappable(secrets: Record<string, unknown>, context: z.RefinementCtx): void {
  for (const name of Object.keys(secrets)) {
    const message = whyUnswappable(name);
    if (message) context.addIssue({ code: "custom", message, path: [name] });
  }
}

export const secrets = z.record(z.string().regex(/^[A-Za-z_]\w*$/), secret, {
  error: (issue) => issue.code === "invalid_key" ? "must be named as environment variables are" : undefined,
}).superRefine(refuseUnswappable);
