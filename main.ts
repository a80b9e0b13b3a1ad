// Workers start on this file too, since `deno compile` and `deno bundle` leave out a separate Worker file.
const THREADS = {
  admin: () => import("./src/app/admin_thread.ts"),
  bodies: () => import("./src/app/bodies_thread.ts"),
  loader: () => import("./src/app/loader_thread.ts"),
  people: () => import("./src/app/people_thread.ts"),
  policies: () => import("./src/app/policies_thread.ts"),
};

export type ThreadName = keyof typeof THREADS;

if ("postMessage" in self) {
  await THREADS[self.name as ThreadName]();
} else if (Deno.args[0] === "inside") {
  // The sandbox's bridge, which every `run` waits for. It needs none of the command line's code.
  const { default: inside } = await import("./src/sandbox/inside.ts");
  Deno.exit(await inside());
} else if (Deno.args[0] === "initdb") {
  const { initdb } = await import("./src/db/pglite.ts");
  Deno.exit(await initdb(Deno.args[1]));
} else {
  const { main } = await import("./src/cli/program.ts");
  Deno.exit(await main(Deno.args));
}
