// Workers start on this file too, since `deno compile` and `deno bundle` leave out a separate Worker file.
if (!("postMessage" in self)) {
  const { main } = await import("./src/cli/program.ts");
  Deno.exit(await main(Deno.args));
} else if (self.name === "admin") {
  await import("./src/app/admin_thread.ts");
} else if (self.name === "people") {
  await import("./src/app/people_thread.ts");
} else {
  const loading = import("./src/app/loader_thread.ts");
  // It listens at once, or a message that arrives during the import would be lost.
  self.addEventListener("message", async (event) => (await loading).receive((event as MessageEvent).data));
}
