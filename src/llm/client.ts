/** The SDK, set up so that only crabtrap's own settings decide where a call goes and what it carries. */
import { Buffer } from "node:buffer";
import OpenAI from "openai";
import { UserError } from "../errors.ts";
import { ownClient, withoutVariables } from "../own_client.ts";
import { ModelError, refusal } from "./failure.ts";

export interface ModelEndpoint {
  url: string;
  key?: string;
  /** More headers for each call. */
  headers?: Record<string, string>;
  /** The URL of a parent proxy, with its login if it has one. */
  proxy?: string;
}

const MAX_REPLY_MIB = 4;
/** The caller's signal is the only deadline. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** These are often the agent's own, and the proxy that they name is crabtrap. */
const AGENTS_VARIABLES = /^OPENAI_/i;

export function openClient({ url, key, headers, proxy }: ModelEndpoint): OpenAI {
  if (key && /[^ -~]/.test(key)) throw new UserError("CRABTRAP_LLM_KEY must be one line of ASCII; copy it again.");
  const { origin, pathname, searchParams } = new URL(url);
  // The SDK reads the environment as it is made.
  return withoutVariables(AGENTS_VARIABLES, () => {
    const client = ownClient(proxy);
    return new OpenAI({
      baseURL: origin + pathname.replace(/\/chat\/completions\/?$/, ""),
      defaultQuery: Object.fromEntries(searchParams),
      apiKey: key ?? "none",
      defaultHeaders: { ...key ? {} : { Authorization: null }, ...headers },
      maxRetries: 0,
      timeout: LONGEST_TIMER_MS,
      logLevel: "off",
      async fetch(url, init) {
        const response = await fetch(url, { ...init as RequestInit, client, redirect: "manual" });
        // The SDK would read an error of any size, and keep only the kind that OpenAI sends.
        if (response.status !== 200) throw refusal(response.status, await bodyOf(response).catch(() => undefined));
        return response;
      },
    });
  });
}

/** The body, or nothing if it is not JSON. */
export async function bodyOf(response: Response): Promise<unknown> {
  const chunks = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    if ((size += chunk.length) > MAX_REPLY_MIB * 2 ** 20) {
      throw new ModelError(`the reply is over ${MAX_REPLY_MIB} MiB; set a token limit in --llm-options`, false);
    }
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return undefined;
  }
}
