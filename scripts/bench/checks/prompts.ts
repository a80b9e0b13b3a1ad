/** What an agent does most: it posts a long prompt, and it calls a host that it has not called before. */
import { openAuthority } from "../../../src/ca/authority.ts";
import { placeholderFor } from "../../../src/credentials/placeholder.ts";
import { placeholderKey } from "../../../src/credentials/vault.ts";
import { newToken, tokenHash } from "../../../src/policy/tokens.ts";
import { openTunnel, requestHead, type Route } from "../client.ts";
import { promptOf, promptRequest } from "../conversations.ts";
import { type Check, medianMs } from "./check.ts";
import { direct, DOMAIN, OWN_PLACES, serveOwn, toOwn } from "./own_origin.ts";

const SIZES = [["1 KB", 1000, 1000], ["100 KB", 100_000, 200], ["5 MB", 5e6, 15]] as const;
const NEW_HOSTS = 200;
const [token, secret] = [newToken(), crypto.randomUUID()];

export const prompts: Check = async function* ({ route, home }) {
  await using _origin = serveOwn(route, `*.${DOMAIN}`, async ({ url, headers, body }) => {
    let missing = Number(headers.get("content-length"));
    for await (const chunk of body!) missing -= chunk.length;
    const right = missing === 0 && url.includes("//keyed.") === (headers.get("authorization") === `Bearer ${secret}`);
    return new Response("{}", { status: right ? 200 : 400 });
  });
  const placeholder = placeholderFor("BENCH_KEY", secret, placeholderKey(await openAuthority({ home })));
  const ways: [Route, string][] = [[direct(toOwn(route, "plain")), "none"], [toOwn(route, "plain"), "none"], [
    toOwn(route, "keyed"),
    placeholder,
  ]];
  using open = new DisposableStack();
  const tunnels = await Promise.all(ways.map(async ([way]) => open.use(await openTunnel(way))));
  for (const [size, bytes, rounds] of SIZES) {
    const body = promptOf(bytes);
    const requests = ways.map(([way, key]) => promptRequest(way.origin, body, key));
    const times = await medianMs(rounds, tunnels.map((tunnel, index) => () => tunnel.exchange(requests[index])));
    for (const [index, way] of ["direct", "proxied", "with a secret"].entries()) {
      yield { name: `${size}, ${way}, ms`, value: times[index] };
    }
  }
};

prompts.variation = {
  places: OWN_PLACES,
  token,
  policy: { tokens: [tokenHash(token)], secrets: { BENCH_KEY: { hosts: [`keyed.${DOMAIN}`] } } },
  env: { BENCH_KEY: secret },
};

export const newHost: Check = async function* ({ route }) {
  await using _origin = serveOwn(route, `*.${DOMAIN}`, () => new Response("ok"));
  const first = async (way: Route): Promise<void> => {
    using tunnel = await openTunnel(way);
    await tunnel.exchange(requestHead(way.origin, "/"));
  };
  const times = await medianMs(NEW_HOSTS, [
    () => first(toOwn(route, "known")),
    (round) => first(toOwn(route, `new${round}`)),
  ]);
  for (const [index, way] of ["a known host", "a new host"].entries()) {
    yield { name: `${way}, ms`, value: times[index] };
  }
};

newHost.variation = { places: OWN_PLACES };
