/** A policy's `logins`. */
import * as z from "zod";
import { FORMATS } from "../../credentials/formats.ts";
import { DEFAULT_PORT } from "../../request/url.ts";
import { PatternError, readPattern } from "../pattern.ts";
import { list, reading } from "./parts.ts";

const KINDS = [...new Set(FORMATS.map(({ kind }) => kind))];

function readOrigin(text: string): { text: string; scheme: string; host: string; port: number } {
  const { scheme, host, port = DEFAULT_PORT[scheme], segments } = readPattern("glob", text.replace(/\/$/, ""));
  if (segments || host === "*") throw new PatternError("must name one server, such as https://gitlab.example.com");
  return { text, scheme, host, port };
}

const login = z.strictObject({
  origin: z.string().transform((text, context) => reading(() => readOrigin(text.trim()), text, context)),
  kind: z.enum(KINDS, 'must be a kind of credential as a denial names it, such as "GitLab token"'),
});

export const logins = list(login).describe("Servers, beside its issuer, where a kind of credential may log in.");

export type ListedLogin = z.output<typeof login>;
