/** What the `mcp` preset takes. */
import * as z from "zod";
import { readPattern } from "../policy/pattern.ts";
import { list, reading } from "../policy/schema/parts.ts";
import type { Preset } from "./presets.ts";
import template from "./yaml/mcp.yaml" with { type: "text" };

/** A slash at its end and its query are kept, since a client sends them. */
const endpoint = z.string("must be the server's URL, such as https://mcp.example.com/mcp").trim()
  .transform((text, context) => {
    if (reading(() => readPattern("exact", text), text, context) === z.NEVER) return z.NEVER;
    const { href, origin, pathname } = new URL(text.includes("://") ? text : `https://${text}`);
    return [{ href, origin, path: pathname.replace(/\/$/, "") }];
  });

export const mcp: Preset = {
  template,
  takes: z.strictObject({
    url: endpoint,
    tools: list(z.string()).refine((tools) => tools.length > 0, 'must list the tools to allow, such as ["get_*"]'),
  }).transform((given) => ({ ...given, metadata: ["oauth-protected-resource", "oauth-authorization-server"] })),
  example: { url: "https://mcp.example.com/mcp", tools: ["get_*"] },
};
