/** Calls the admin API, and spells addresses. */

export type Query = Record<string, string | null | undefined>;

/** What a page is given. The signal fires when the person leaves it. */
export interface Visit {
  id: string;
  query: Query;
  signal: AbortSignal;
}

export interface Agent {
  agent: string;
  file: string;
  mode: string;
  hash: string;
  text: string;
  rules: { action: string; name: string }[];
}

/** Empty values are left out. */
export function address(path: string, query: Query = {}): string {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value) as string[][]).toString();
  return text ? `${path}?${text}` : path;
}

async function call<T>(path: string, init: RequestInit): Promise<T> {
  const response = await fetch(path, init).catch((error) => {
    throw init.signal?.aborted ? error : new Error("Cannot reach crabtrap. Is `crabtrap serve` still running?");
  });
  const answer = await response.json();
  if (response.ok) return answer;
  if (response.status === 401 && path !== "/login") {
    dispatchEvent(new Event("loggedout"));
    throw new DOMException(answer.message, "AbortError");
  }
  throw new Error(answer.message);
}

export const get = <T>(path: string, query: Query = {}, signal?: AbortSignal): Promise<T> =>
  call(address(path, query), { signal });

export const send = <T>(method: "POST" | "PUT", path: string, body: object = {}): Promise<T> =>
  call(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const loadedAgents = async (signal: AbortSignal): Promise<Agent[]> =>
  (await get<{ agents: Agent[] }>("/api/agents", {}, signal)).agents;

/** Draws the open page again. */
export const refresh = (): boolean => dispatchEvent(new Event("hashchange"));
