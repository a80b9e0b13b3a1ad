/** What the sandbox adds to the start and end of a `run`, which look through the whole project. */
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { installed } from "../installed.ts";
import { CLEAN_ENV } from "../peers/crabtrap.ts";
import { ANY_CORE, outputOf } from "../processes.ts";
import { type Check, medianMs, under } from "./check.ts";

const PACKAGES = 1000;
const FOLDERS_EACH = 10;
const FILES_EACH = 10;
/** One package in this many has a `.env` and an editor's settings. */
const CONFIGURED = 50;
/** A folder that has only just changed is not remembered. */
const SETTLE_MS = 2500;

export const sandbox: Check = async function* ({ home }) {
  const [small, large, policy] = ["small", "large", "sandbox.yaml"].map((name) => join(home, "..", name));
  Deno.writeTextFileSync(policy, "mode: enforce");
  Deno.mkdirSync(small);
  fill(large);
  await outputOf(["git", "init", "-q", large]);
  const options = { env: { ...CLEAN_ENV, CRABTRAP_HOME: join(home, "sandbox") }, clearEnv: true };
  const crabtrap = await installed();
  const timed = (cwd: string, cores: string[], ...flags: string[]) => () =>
    outputOf([...cores, crabtrap, "run", "--policy", policy, ...flags, "--", "true"], { ...options, cwd });
  await timed(small, ANY_CORE)();
  await delay(SETTLE_MS);
  const [first] = await medianMs(1, [timed(large, ANY_CORE)]);
  const times = await medianMs(9, [
    timed(small, ANY_CORE, "--no-isolate"),
    timed(small, ANY_CORE),
    timed(large, ANY_CORE),
    timed(large, []),
  ]);
  yield { name: "run -- true, not isolated, ms", value: times[0] };
  yield { name: "in an empty folder, ms", value: times[1] };
  yield { name: "among 100,000 files, ms", value: times[2], target: under(500) };
  yield { name: "the same, the first time, ms", value: first };
  yield { name: "the same, on one core, ms", value: times[3] };
};

function fill(project: string): void {
  for (let number = 0; number < PACKAGES; number++) {
    const top = join(project, "packages", `package-${number}`);
    for (let folder = 0; folder < FOLDERS_EACH; folder++) {
      Deno.mkdirSync(join(top, `folder-${folder}`), { recursive: true });
      for (let file = 0; file < FILES_EACH; file++) {
        Deno.writeTextFileSync(join(top, `folder-${folder}/file-${file}.js`), "");
      }
    }
    if (number % CONFIGURED > 0) continue;
    Deno.writeTextFileSync(join(top, ".env"), `PORT=3000\nDB_PASSWORD=password-${number}\n`);
    Deno.mkdirSync(join(top, ".vscode"));
  }
}
