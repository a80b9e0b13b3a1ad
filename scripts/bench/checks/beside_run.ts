/** A user's command, timed by itself and under the installed `crabtrap run`. */
import { join } from "node:path";
import { installed } from "../installed.ts";
import type { Crabtrap } from "../peers/crabtrap.ts";
import { ANY_CORE, outputOf } from "../processes.ts";
import { compared, type Figure, medianMs } from "./check.ts";
import { PORT } from "./own_origin.ts";

const ROUNDS = 3;

/** The shell line may call the check's own origin. It starts in a new folder each time, with an empty environment. */
export async function* besideRun(
  { home, route }: Crabtrap,
  policy: object,
  name: string,
  line: string,
): AsyncIterable<Figure> {
  const [user, file, ca] = ["user", "run.yaml", "run.pem"].map((name) => join(home, "..", name));
  Deno.mkdirSync(user, { recursive: true });
  Deno.writeTextFileSync(file, JSON.stringify({ ...policy, private: [`localhost:${PORT}`] }));
  Deno.writeTextFileSync(ca, route.origin.caPem);
  const timed = (env: Record<string, string>, ...wrapper: string[]) => () =>
    outputOf([...ANY_CORE, ...wrapper, "sh", "-ec", line], {
      cwd: Deno.makeTempDirSync({ dir: user }),
      env: { HOME: user, PATH: Deno.env.get("PATH")!, ...env },
      clearEnv: true,
    });
  const run = [await installed(), "run", "--policy", file, "--upstream-ca", ca, "--"];
  yield* compared(
    `${name}, ms`,
    await medianMs(ROUNDS, [timed({ NODE_EXTRA_CA_CERTS: ca, GIT_SSL_CAINFO: ca }), timed({}, ...run)]),
  );
}
