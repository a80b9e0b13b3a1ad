/** The HTTP client for calls of our own, such as the judge's. */

/** It takes no proxy from the environment, since that usually names crabtrap itself. */
export function ownClient(proxy?: string): Deno.HttpClient {
  return withoutVariables(/_PROXY$/i, () => Deno.createHttpClient({ proxy: proxy ? { url: proxy } : undefined }));
}

/** For what reads the environment as it is made, and has no switch for that. */
export function withoutVariables<T>(names: RegExp, make: () => T): T {
  const hidden = Object.entries(Deno.env.toObject()).filter(([name]) => names.test(name));
  for (const [name] of hidden) Deno.env.delete(name);
  try {
    return make();
  } finally {
    for (const [name, value] of hidden) Deno.env.set(name, value);
  }
}
