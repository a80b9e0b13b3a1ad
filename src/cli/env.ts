import { fetchPlaceholders } from "../app/placeholders.ts";
import { secretsAtHand } from "../app/vault.ts";
import { existingAuthority } from "../ca/authority.ts";
import { UserError } from "../errors.ts";
import { loadPolicy } from "../policy/policy.ts";
import { ANY_AGENT } from "../policy/tokens.ts";
import { agentVariables, isWithheld, withLogin } from "../sandbox/environment.ts";
import { readNoProxy } from "../sandbox/no_proxy.ts";
import { placeholderKey, placeholdersOf, readSecrets, variablesHolding } from "../credentials/vault.ts";
import { print, shellWord } from "./output.ts";
import type { Settings } from "../app/settings.ts";

export default async function env(
  options: Settings & { proxy: string; policy?: string; noProxy?: string },
): Promise<void> {
  const direct = readNoProxy(options.noProxy);
  const proxy = URL.parse(options.proxy.includes("://") ? options.proxy : `http://${options.proxy}`);
  if (proxy?.protocol !== "http:") throw new UserError("--proxy must be a URL such as http://127.0.0.1:8080.");
  const policy = options.policy === undefined ? undefined : loadPolicy(options.policy);
  const token = Deno.env.get("CRABTRAP_AGENT_TOKEN")?.trim() || decodeURIComponent(proxy.password);
  const url = token
    ? withLogin(proxy, policy?.agent ?? (decodeURIComponent(proxy.username) || ANY_AGENT), token)
    : `http://${proxy.host}`;

  const authority = await existingAuthority(options);
  const key = "deriveKey" in authority ? placeholderKey(authority) : undefined;
  // Without the key, only the values are of use: they show which variables to withhold.
  const secrets = policy ? readSecrets({ ...policy, secrets: secretsAtHand(policy) }, key ?? new Uint8Array(32)) : [];
  const derivable = key !== undefined && secrets.length === (policy?.secrets.length ?? 0);
  if (!token && policy && (policy.tokens.length > 0 || (policy.secrets.length > 0 && !derivable))) {
    throw new UserError(`${policy.file} needs a login. Put its token in CRABTRAP_AGENT_TOKEN.`);
  }
  const placeholders = derivable ? placeholdersOf(secrets) : token ? await fetchPlaceholders(url) : {};
  Deno.mkdirSync(options.home, { recursive: true, mode: 0o700 });
  const revealing = variablesHolding(secrets);
  const inherited = Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name]) => !revealing.includes(name)),
  );
  const variables = {
    ...agentVariables(url, authority.certPem, options.home, direct, inherited),
    ...placeholders,
  };
  // The agent's shell may not be this one, so the usual ways round are always named.
  const withheld = new Set([
    "no_proxy",
    "NO_PROXY",
    "all_proxy",
    "ALL_PROXY",
    ...Object.keys(Deno.env.toObject()).filter(isWithheld),
    ...revealing,
  ]);
  await print([
    `unset ${[...withheld].filter((name) => /^\w+$/.test(name)).join(" ")}`,
    ...Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}`),
  ].join("\n"));
}
