/** A policy's `secrets`. */
import * as z from "zod";
import { whyUnswappable } from "../../credentials/placeholder.ts";
import { readUrl } from "../../request/url.ts";
import { isLoopback } from "../addresses.ts";
import { UNIT_MS } from "../../time_units.ts";
import { PatternError, readHostPattern } from "../pattern.ts";
import { list, optional, reading, typed } from "./parts.ts";

const VARIABLE = /^[A-Za-z_]\w*$/;
const DURATION_FORM = "must be a number and a unit, such as 10m; the units are s, m, h and d";
const SOURCES = ["file", "command", "oauth", "github_app", "google", "aws"] as const;

export const secretHosts = list(
  z.string().transform((text, context) => reading(() => readSecretHost(text.trim()), text, context)),
).refine((hosts) => hosts.length > 0, "must list the hosts that the secret may be sent to");

const text = typed().pipe(z.string().min(1, "must not be empty"));
const variable = z.string().regex(VARIABLE, "must be the name of a variable that holds the value, never the value");
const endpoint = z.string().refine((url) => {
  const { scheme, host, fault } = URL.canParse(url) && /^https?:/.test(url)
    ? readUrl(url)
    : { scheme: "", host: "", fault: true };
  return !fault && (scheme === "https" || isLoopback(host));
}, "must be a URL that begins with https://");

const oauth = z.strictObject({
  token_url: endpoint,
  client_id: text,
  client_secret: optional(variable).describe("The variable that holds it."),
  refresh_token: optional(variable).describe("The variable that holds it. A new value there starts afresh."),
  scopes: list(text),
  parameters: optional(z.record(z.string(), typed())).describe("More for the token endpoint, such as audience."),
}).refine(({ client_secret, refresh_token }) => client_secret || refresh_token, "needs client_secret or refresh_token");

const githubApp = z.strictObject({
  app_id: text,
  installation_id: typed().pipe(z.string().regex(/^\d+$/, "must be a number")),
  key_file: text,
  api_url: optional(endpoint).describe("By default GitHub's, or /api/v3 on the secret's first host."),
  repositories: list(z.string().regex(/^[\w.-]+\/(?:[\w.-]+|\*)$/, "must be owner/name"))
    .describe("By default, those that the policy's rules name."),
  permissions: optional(z.record(z.string(), z.enum(["read", "write", "admin"]))),
});

const secret = z.strictObject({
  hosts: secretHosts.describe("The hosts that the value may go to, over https and on any port."),
  exclusive: optional(z.boolean()).describe(
    "Whether those hosts take no other credential. They take none, unless this is false.",
  ),
  file: optional(text).describe("A file that holds the value."),
  command: optional(z.array(text, "must be a list of words, such as [gh, auth, token]").min(1, "must name a program"))
    .describe("A program that prints the value, and its arguments. No shell reads them."),
  refresh: optional(
    z.string(DURATION_FORM).regex(/^[1-9]\d{0,5}[smhd]$/, DURATION_FORM).transform((text) =>
      parseInt(text) * UNIT_MS[text.at(-1)!]
    ),
  ).describe("How long a value from a source is used before it is fetched again."),
  oauth: optional(oauth).describe("Access tokens, by client credentials or by a refresh token."),
  github_app: optional(githubApp).describe("A GitHub App's installation tokens."),
  google: optional(z.strictObject({ key_file: text, scopes: list(text), subject: optional(text) }))
    .describe("A service account's access tokens, by default with the scope cloud-platform."),
  aws: optional(z.strictObject({ profile: optional(text) })).describe("Requests are signed again with AWS's keys."),
  fields: list(
    z.string().regex(/^[\w[\]-]+(?:\.[\w-]+){0,3}$/, "must be a field's name, with dots between the keys of JSON"),
  ).optional()
    .describe("Fields of a query, a form, JSON or a WebSocket message that the value also goes into."),
  path: list(
    z.string().regex(/^\/[^{}?#\s]*\{\}[^{}?#\s]*$/, 'must be the start of a path with one {}, such as "/bot{}"'),
  ).optional()
    .describe("The start of a path that the value also goes into, at {}."),
  pass_tokens: optional(z.boolean()).describe("Whether the agent gets the real tokens that those hosts issue."),
});

export type WrittenSecret = z.output<typeof secret>;

function readSecretHost(text: string): string {
  const { host, port } = /^\*$|\//.test(text) ? { host: "", port: 0 } : readHostPattern(text);
  if (port !== undefined) throw new PatternError("must be a host's name alone; a secret goes over https, to any port");
  return host;
}

function faultOf(name: string, secret: WrittenSecret): string | undefined {
  const sources = SOURCES.filter((source) => secret[source]);
  if (sources.length > 1) return `can have one source, and has ${sources.join(" and ")}`;
  if (secret.refresh && sources.length === 0) {
    return "has refresh, but no source to read again, such as file or command";
  }
  if (!secret.aws) return whyUnswappable(name);
  if (secret.fields || secret.path) return "only signs requests, so it can have no fields or path";
  if (!name.endsWith("SECRET_ACCESS_KEY")) return "has aws, so its name must end in SECRET_ACCESS_KEY";
}

export const secrets = z.record(z.string().regex(VARIABLE), secret, {
  error: (issue) => issue.code === "invalid_key" ? "must be named as environment variables are" : undefined,
}).superRefine((secrets, context) => {
  for (const [name, secret] of Object.entries(secrets)) {
    const message = faultOf(name, secret);
    if (message) context.addIssue({ code: "custom", message, path: [name] });
  }
});
