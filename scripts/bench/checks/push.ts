/** Real git pushes 500 MB to `git receive-pack`, directly and through a rule on its refs. */
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { findProgram, outputOf } from "../processes.ts";
import { median } from "../scenarios.ts";
import { type Check, under } from "./check.ts";
import { commit, serveGit } from "./git_origin.ts";
import { PORT } from "./own_origin.ts";
import { peakGrowthMb } from "./usage.ts";

const ROUNDS = 3;
const REMOTE = `https://localhost:${PORT}/app.git`;

/** Random bytes, which git receives fastest, and so leave the proxy the least time. */
export const push: Check = pushing(function* () {
  yield randomBytes(200e6);
  for (let count = 0; count < 3000; count++) yield randomBytes(100e3);
});

/** Text, which git compresses to about half, and which the proxy must inflate and search in full. */
export const pushText: Check = pushing(function* () {
  for (let count = 0; count < 10_000; count++) yield randomBytes(25e3).toString("hex").replace(/.{60}/g, "$&\n");
});

function pushing(files: () => Iterable<Uint8Array | string>): Check {
  const check: Check = async function* ({ proxy, route, home }) {
    const [work, remote, ca] = ["work", "remote.git", "both.pem"].map((name) => join(home, "..", name));
    Deno.writeTextFileSync(ca, route.caPem + route.origin.caPem);
    const env = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_SSL_CAINFO: ca };
    const git = (...args: string[]) => outputOf([findProgram("git"), "-C", work, ...args], { env, clearEnv: true });
    Deno.mkdirSync(work);
    await git("init");
    await commit(work, files());
    await using _origin = serveGit(route, () => remote);

    async function seconds(...settings: string[]): Promise<number> {
      await git("init", "--bare", remote);
      const start = performance.now();
      await git(...settings, "push", REMOTE, "refs/heads/agent/work");
      const taken = (performance.now() - start) / 1000;
      Deno.removeSync(remote, { recursive: true });
      return taken;
    }
    const [direct, proxied]: number[][] = [[], []];
    const cpuBefore = proxy.cpuMicros();
    const growth = await peakGrowthMb(proxy, async () => {
      for (let round = 0; round < ROUNDS; round++) {
        direct.push(await seconds());
        proxied.push(await seconds("-c", `http.proxy=http://127.0.0.1:${route.proxyPort}`));
      }
    });
    yield { name: "seconds, direct", value: median(direct) };
    yield { name: "seconds, proxied", value: median(proxied) };
    yield { name: "times as long", value: median(proxied) / median(direct), target: under(2) };
    yield { name: "CPU seconds", value: (proxy.cpuMicros() - cpuBefore) / 1e6 / ROUNDS };
    yield { name: "peak growth, MB", value: growth, target: under(150) };
  };
  check.variation = {
    places: [`localhost:${PORT}`],
    policy: { ask: [{ prefix: REMOTE, when: { git: { refs: ["refs/heads/main"] } } }] },
  };
  return check;
}
