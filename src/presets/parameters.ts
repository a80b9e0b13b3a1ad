/** What presets take. */
import * as z from "zod";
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

/** A provider's API, or a gateway that stands in for it. */
export const apiUrl = (usual: string) =>
  baseUrl.prefault(usual).transform((base) => [{ base, host: new URL(base).hostname }]);

const BEDROCK_REGIONS = ("us-east-1 us-east-2 us-west-1 us-west-2 ca-central-1 sa-east-1 eu-central-1 eu-central-2 " +
  "eu-north-1 eu-south-1 eu-south-2 eu-west-1 eu-west-2 eu-west-3 ap-northeast-1 ap-northeast-2 ap-northeast-3 " +
  "ap-south-1 ap-south-2 ap-southeast-1 ap-southeast-2").split(" ");

export const AWS_REGION = /^[a-z]{2}(?:-[a-z]+){1,2}-\d$/;

export const regions = list(z.string().regex(AWS_REGION, "must be regions, such as us-east-1"))
  .transform((given) => given.length > 0 ? given : BEDROCK_REGIONS);
