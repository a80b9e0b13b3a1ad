/** What a draft's secrets and logins permit, beside their hosts, and its base's do not. */
import type { SecretSetting } from "../credentials/vault.ts";
import type { Policy } from "../policy/policy.ts";

/** A draft is often in another folder than its base, and then a relative path does name another file. */
const SOURCES = {
  command: ({ command }) => `runs the command ${JSON.stringify(command)}`,
  file: ({ file }) => `is read from ${file}`,
  oauth: ({ oauth }) => `is minted at ${oauth!.token_url}, with new or changed oauth settings`,
  github_app: ({ github_app }) =>
    `is minted by a GitHub App, for ${github_app!.repositories.join(", ") || "all its repositories"}`,
  google: ({ google }) => `is minted with ${google!.key_file}, with new or changed google settings`,
  aws: ({ aws }) => `signs with AWS's keys${aws!.profile ? ` of the profile ${aws!.profile}` : ""}`,
} satisfies Record<string, (secret: SecretSetting) => string>;

export function* secretWidenings(base: Policy, draft: Policy): Iterable<string> {
  for (const secret of draft.secrets) {
    const old = base.secrets.find(({ name }) => name === secret.name);
    for (const key of Object.keys(SOURCES) as (keyof typeof SOURCES)[]) {
      if (secret[key] && JSON.stringify(secret[key]) !== JSON.stringify(old?.[key])) {
        yield `${secret.name} ${SOURCES[key](secret)}`;
      }
    }
    for (const key of ["fields", "path"] as const) {
      const more = secret[key]?.filter((place) => !old?.[key]?.includes(place)) ?? [];
      if (more.length > 0) yield `${secret.name} also goes into the ${key} ${more.join(", ")}`;
    }
    if (secret.pass_tokens && !old?.pass_tokens) yield `the agent gets the tokens that are issued for ${secret.name}`;
  }
}

export function loginWidenings(base: Policy, draft: Policy): string[] {
  const lines = ({ logins }: Policy): string[] =>
    logins.map(({ kind, origin: { scheme, host, port } }) => `any ${kind} may log in at ${scheme}://${host}:${port}`);
  return lines(draft).filter((line) => !lines(base).includes(line));
}
