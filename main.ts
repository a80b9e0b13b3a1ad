// Workers start on this file too, since `deno compile` and `deno bundle` leave out a separate Worker file.
if ("postMessage" in self) {
  await import("./src/audit/worker.ts");
} else {
  const { main } = await import("./src/cli/program.ts");
  Deno.exit(await main(Deno.args));
}
