import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { RunTerminal } from "../../src/cli/run_terminal.ts";
import { run } from "../support/command.ts";

/** A terminal whose command is running, and whose pauses last until `tick`. */
function lent(isFullScreen) {
  const [rung, pauses, command] = [[], [], Promise.withResolvers()];
  const terminal = new RunTerminal({
    isTerminal: () => true,
    isFullScreen,
    ring: (text) => rung.push(text),
    pause: () => new Promise((resolve) => pauses.push(resolve)),
  });
  const ended = terminal.lend(() => command.promise);
  return {
    rung,
    nudge: (text) => (terminal.nudge(text), setImmediate()),
    tick: () => (pauses.shift()?.(), setImmediate()),
    end: () => (command.resolve(), ended),
  };
}

Deno.test("denials that come soon after a notification share the next one", async () => {
  const { rung, nudge, tick } = lent(() => Promise.resolve(true));

  for (const text of ["a", "b", "c"]) await nudge(text);
  assert.deepEqual(rung, ["a"]);
  await tick();
  await tick();
  await nudge("d");

  assert.deepEqual(rung, ["a", "c (and 1 more)", "d"]);
});

Deno.test("a notification waits until the command takes the screen, and not beyond its end", async () => {
  let full = false;
  const { rung, nudge, tick, end } = lent(() => Promise.resolve(full));

  await nudge("a");
  await tick();
  assert.deepEqual(rung, []);
  full = true;
  await tick();
  await nudge("b");
  await end();
  await tick();

  assert.deepEqual(rung, ["a"]);
});

Deno.test("a notification is sent when the terminal's mode cannot be read", async () => {
  const { rung, nudge } = lent(() => Promise.reject(new Error("the working folder is gone")));

  await nudge("a");

  assert.deepEqual(rung, ["a"]);
});

Deno.test("a notification arrives whole on a terminal that is full, and then takes a byte at a time", async () => {
  const script = `const { flushOutput, ring } = await import("${import.meta.resolve("../../src/cli/output.ts")}");
    let tries = 0;
    Deno.stderr.write = Deno.stderr.writeSync = (bytes) => {
      if (tries++ === 0) throw new Deno.errors.WouldBlock();
      return Deno.stdout.writeSync(bytes.subarray(0, 1));
    };
    ring("denied");
    await flushOutput();`;

  assert.equal((await run([Deno.execPath(), "eval", script])).stdout, "\x1b]9;crabtrap: denied\x1b\\\x07");
});
