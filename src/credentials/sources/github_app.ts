/** A GitHub App's installation tokens. */
import { createAppAuth } from "@octokit/auth-app";
import { ownFetch } from "./own_fetch.ts";
import type { Credential, GitHubAppSettings, Surroundings } from "./source.ts";

export async function fromGitHubApp(settings: GitHubAppSettings, around: Surroundings): Promise<Credential> {
  const { app_id, installation_id, key_file, api_url, permissions } = settings;
  const app = await createAppAuth({ appId: app_id, privateKey: await Deno.readTextFile(key_file) })({ type: "app" });
  async function call<T>(path: string, body?: object): Promise<T> {
    const url = `${api_url}/app/installations/${installation_id}${path}`;
    const response = await ownFetch(url, {
      method: body ? "POST" : "GET",
      headers: {
        authorization: `Bearer ${app.token}`,
        accept: "application/vnd.github+json",
        "content-type": "application/json",
        "user-agent": "crabtrap",
      },
      body: body && JSON.stringify(body),
    }, around);
    const answer = await response.json().catch(() => ({}));
    if (!response.ok) throw new Error(`${url} answered ${response.status} ${answer.message ?? ""}`.trim());
    return answer;
  }

  const byOwner = Map.groupBy(settings.repositories.map((name) => name.split("/")), ([owner]) => owner.toLowerCase());
  // An installation is one account's, and GitHub refuses the names of other repositories.
  const [owner] = byOwner.size > 1
    ? [(await call<{ account: { login: string } }>("")).account.login.toLowerCase()]
    : byOwner.keys();
  const repositories = byOwner.get(owner)?.map(([, name]) => name);
  if (byOwner.size > 0 && !repositories) throw new Error(`the policy names no repository of ${owner}`);
  const minted = await call<{ token: string; expires_at: string }>("/access_tokens", {
    repositories: repositories?.includes("*") ? undefined : repositories,
    permissions,
  });
  return { value: minted.token, expires: Date.parse(minted.expires_at) || undefined };
}
