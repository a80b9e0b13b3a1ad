/** What presets take. */
import { z } from "zod";
import { PatternError, readPattern } from "../policy/pattern.ts";
import { list, reading } from "../policy/schema/parts.ts";

/** A host or a URL, as the start of a rule's pattern: with its scheme, and no slash at its end. */
export const baseUrl = z.string().transform((text, context) => reading(() => readBaseUrl(text.trim()), text, context));

function readBaseUrl(text: string): string {
  if (/[*{}?]/.test(text)) throw new PatternError("must be a host or a URL, with no wildcard and no query");
  readPattern("prefix", text);
  return (text.includes("://") ? text : `https://${text}`).replace(/\/+$/, "");
}

export const registries = list(baseUrl)
  .refine((hosts) => hosts.length > 0, 'must list your registries, such as "hosts: [registry.example.com]"');
