/** What well-known services need, so that a policy need not say it. */
import { FORMATS } from "./formats.ts";
import type { SecretSetting } from "./vault.ts";

const TELEGRAM_HOST = "api.telegram.org";
const DISCORD_HOSTS = ["discord.com", "*.discord.com", "*.discord.gg"];

const isSlack = (host: string): boolean => /(?:^|\.)slack\.com$/.test(host);

/** Slack's other paths take uploads, which it publishes. */
export function fieldsAt({ fields = [] }: SecretSetting, { host, path }: { host: string; path: string }): string[] {
  if (isSlack(host) && path.startsWith("/api/")) return [...fields, "token"];
  return host.endsWith(".discord.gg") ? [...fields, "d.token"] : fields;
}

export function pathsAt({ path = [] }: SecretSetting, host: string): string[] {
  return host === TELEGRAM_HOST ? [...path, "/bot{}", "/file/bot{}"] : path;
}

/** The secrets that `run` makes of variables whose values begin with no known prefix. */
export function defaultSecrets(variables: Record<string, string>): SecretSetting[] {
  return Object.entries(variables).flatMap(([name, value]): SecretSetting[] => {
    const exclusive = true;
    if (name === "AWS_SECRET_ACCESS_KEY" && value.length >= 8 && variables.AWS_ACCESS_KEY_ID) {
      return [{ name, hosts: awsHosts(variables), exclusive, aws: {} }];
    }
    if (/^\d{1,16}:A[\w-]{30,40}$/.test(value.trim())) return [{ name, hosts: [TELEGRAM_HOST], exclusive }];
    const isDiscord = /^[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,40}$/.test(value.trim()) ||
      (/^DISCORD_(?:BOT_)?TOKEN$/.test(name) && /^[!-~]{20,}$/.test(value));
    return isDiscord ? [{ name, hosts: DISCORD_HOSTS, exclusive }] : [];
  });
}

/** The same keys sign for a service that only speaks AWS's protocol. */
function awsHosts(variables: Record<string, string>): string[] {
  const endpoints = Object.entries(variables).filter(([name]) => name.startsWith("AWS_ENDPOINT_URL"))
    .flatMap(([, url]) => URL.parse(url)?.hostname || []).flatMap((host) => [host, `*.${host}`]);
  return [...FORMATS.find(({ kind }) => kind === "AWS secret key")!.issuers, ...endpoints];
}
