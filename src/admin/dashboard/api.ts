/** Calls the admin API, and spells addresses. */
import type { LoadedAgent } from "../backend.ts";
import { state, update } from "./state.ts";

export type Query = Record<string, string | null | undefined>;

/** What a page is given. `entry` names its place in the browser's history, to which Back can return. */
export interface Visit {
  id: string;
  query: Query;
  entry: string;
}

export class CallError extends Error {
  /** Without a status, there was no answer. */
  readonly status?: number;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

/** Empty values are left out. */
export function address(path: string, query: Query = {}): string {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value) as string[][]).toString();
  return text ? `${path}?${text}` : path;
}

async function call<T>(path: string, init: RequestInit): Promise<T> {
  const [response, answer] = await fetch(path, init).then(async (response) => [response, await response.json()])
    .catch((error) => {
      if (init.signal?.aborted) throw error;
      update({ unreachable: true });
      throw new CallError("That was not done, since crabtrap could not be reached.");
    });
  if (state.unreachable) update({ unreachable: false });
  if (response.ok) return answer;
  if (response.status === 401) update({ person: null });
  throw new CallError(answer.message, response.status);
}

export const get = <T>(path: string, query: Query = {}, signal?: AbortSignal): Promise<T> =>
  call(address(path, query), { signal });

export const send = <T>(method: "POST" | "PUT", path: string, body: object = {}): Promise<T> =>
  call(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const loadedAgents = async (signal: AbortSignal): Promise<LoadedAgent[]> =>
  (await get<{ agents: LoadedAgent[] }>("/api/agents", {}, signal)).agents;
