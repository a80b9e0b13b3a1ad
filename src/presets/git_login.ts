/** Makes git log in with the command's placeholders, which the proxy swaps for the real tokens. */
import type { Policy } from "../policy/policy.ts";

const TOKEN = /GIT|(?:TOKEN|PAT|PASSWORD)$/i;

/** The variables with git's settings added after any that they hold. */
export function withGitLogin(
  variables: Record<string, string>,
  policy: Policy,
  isolated: boolean,
): Record<string, string> {
  const names = new Map<string, string>();
  for (const { name, hosts } of policy.secrets.filter(({ name }) => TOKEN.test(name) && name in variables)) {
    for (const host of hosts) names.getOrInsert(host, name);
  }
  const hosts = new Set([...names.keys(), ...isolated ? fetchedHosts(policy) : []]);
  const settings = [
    ...[...names].flatMap(([host, name]) => authoritiesOf(host, policy).flatMap((at) => loginSettings(at, name))),
    ...[...hosts].filter((host) => !host.startsWith("*") && !policy.passthrough.some((place) => place.host === host))
      .flatMap(overHttps),
  ];
  if (settings.length === 0) return variables;
  const earlier = Number(variables.GIT_CONFIG_COUNT) || 0;
  const added = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${earlier + index}`, key],
    [`GIT_CONFIG_VALUE_${earlier + index}`, value],
  ]);
  return { ...variables, ...Object.fromEntries(added), GIT_CONFIG_COUNT: `${earlier + settings.length}` };
}

type Setting = [key: string, value: string];

/** Where a rule lets git fetch, which for a public repository takes no token. */
function fetchedHosts({ rules }: Policy): string[] {
  return rules.all.flatMap(({ action, pattern: { scheme, host, segments } }) => {
    const last = segments?.at(-1);
    const fetches = action === "allow" && scheme === "https" && last?.is === "literal" &&
      last.text === "git-upload-pack";
    return fetches ? [host] : [];
  });
}

/** git's settings hold for one port, and a secret for all. */
function authoritiesOf(host: string, { rules }: Policy): string[] {
  const ports = rules.all.flatMap(({ pattern }) => pattern.host === host && pattern.port ? [pattern.port] : []);
  return [host, ...[...new Set(ports)].map((port) => `${host}:${port}`)];
}

/** The empty helper drops the user's own, which would store the placeholder over the real token. */
function loginSettings(authority: string, name: string): Setting[] {
  const key = `credential.https://${authority}.helper`;
  return [[key, ""], [key, `!printf '%s\\n' username=x-access-token "password=$${name}" #`]];
}

/** The sandbox has no SSH keys, and the proxy cannot read SSH. */
function overHttps(host: string): Setting[] {
  return [`git@${host}:`, `ssh://git@${host}/`].map((start) => [`url.https://${host}/.insteadOf`, start]);
}
