/** The real Claude Code does a scripted task, on a network that has only loopback. */
import { sourceFiles } from "../conversations.ts";
import { installed } from "../installed.ts";
import { ANY_CORE, findProgram } from "../processes.ts";
import { type Check, compared, medianMs } from "./check.ts";

const ROUNDS = 3;
/** Each step prints about this much, so that the last prompt of the long task is about 700 KB. */
const STEP_BYTES = 15_000;
const STEPS = [2, 40];

/** These have no types, so the checker must not follow the import. */
const fromTests = (name: string) => import(import.meta.resolve(`../../../test/support/${name}.ts`));

export const agent: Check = async function* () {
  findProgram("claude");
  const [{ AGENTS }, { openDesk }, { testAuthority }] = await Promise.all(
    ["agents", "desk", "certificates"].map(fromTests),
  );
  const { host, api, variable, key, command } = AGENTS.claude;
  const source = sourceFiles().join("\n");
  const run = [await installed(), "run", "--"];
  // The desk's way out, which crabtrap takes as its parent proxy.
  const direct = { HTTPS_PROXY: "http://127.0.0.1:3128", NODE_EXTRA_CA_CERTS: testAuthority().certPath };
  for (const steps of STEPS) {
    const model = api(Array.from({ length: steps }, (_, step) => `cat ${step}.txt`));
    await using desk = await openDesk({ [host]: model }, { [variable]: key });
    for (let step = 0; step < steps; step++) {
      desk.write(`app/${step}.txt`, source.slice(step * STEP_BYTES, (step + 1) * STEP_BYTES));
    }
    const timed = (wrapper: string[], env: object) => async () => {
      model.results = [];
      const { code, stderr } = await desk.run([...ANY_CORE, ...wrapper, ...command], { env });
      if (code !== 0 || model.results.length !== steps) throw new Error(`The task was not done: ${stderr}`);
      desk.requests.length = 0;
    };
    yield* compared(`${steps} steps, ms`, await medianMs(ROUNDS, [timed([], direct), timed(run, {})]));
  }
};
