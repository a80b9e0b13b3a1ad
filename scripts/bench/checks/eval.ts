/** How long the real `eval` takes over distinct requests that all go to a slow, scripted judge. */
import { join } from "node:path";
import { CLEAN_ENV } from "../peers/crabtrap.ts";
import { freePort } from "../processes.ts";
import { type Check, exactly, under } from "./check.ts";
import { startScriptedModel } from "./judge.ts";

const REQUESTS = 5000;
const JUDGE_MS = 300;
const MAIN = join(import.meta.dirname!, "..", "..", "..", "main.ts");

export const judgedEval: Check = async function* () {
  const port = freePort();
  await using stack = new AsyncDisposableStack();
  stack.use(startScriptedModel(port, JUDGE_MS));
  const cwd = stack.adopt(Deno.makeTempDirSync(), (path) => Deno.removeSync(path, { recursive: true }));
  const lines = Array.from(
    { length: REQUESTS },
    (_, index) => JSON.stringify({ method: "GET", url: `https://api.example.com/items/${index}` }),
  );
  Deno.writeTextFileSync(join(cwd, "traffic.jsonl"), lines.join("\n"));
  Deno.writeTextFileSync(join(cwd, "draft.yaml"), "instructions: Anything goes.");
  const flags = `--draft draft.yaml --from traffic.jsonl --format json --llm-url http://127.0.0.1:${port}/v1`;
  const started = performance.now();
  const { stdout } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", MAIN, "eval", ...flags.split(" ")],
    cwd,
    env: CLEAN_ENV,
    clearEnv: true,
    stderr: "inherit",
  }).output();
  yield { name: "Seconds", value: (performance.now() - started) / 1000, target: under(60) };
  const { same, judge_calls } = JSON.parse(new TextDecoder().decode(stdout));
  yield { name: "Verdicts", value: same, target: exactly(REQUESTS) };
  yield { name: "Calls to the judge", value: judge_calls, target: exactly(REQUESTS) };
};
