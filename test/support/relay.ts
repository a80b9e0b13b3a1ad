import net from "node:net";
import { startRawOrigin } from "./origin.ts";

/** Stands in front of a database URL. A connection that has gone silent passes nothing on, not even a close. */
export async function startRelay(databaseUrl) {
  const { port, hostname } = new URL(databaseUrl);
  const links = [];
  let trigger;
  const front = await startRawOrigin((client) => {
    const server = net.connect(Number(port), hostname).on("error", () => {});
    const link = { server, silent: false };
    links.push(link);
    for (const [from, to] of [[client, server], [server, client]]) {
      from.on("data", (data) => {
        if (trigger && data.includes(trigger)) [link.silent, trigger] = [true, undefined];
        if (!link.silent) to.write(data);
      }).on("close", () => link.silent || to.destroy());
    }
  }, { host: "127.0.0.1" });
  return {
    url: Object.assign(new URL(databaseUrl), { port: front.port }).href,
    /** The connection that next carries this text goes silent. */
    silenceAt: (text) => void (trigger = text),
    hasGoneSilent: () => links.some(({ silent }) => silent),
    [Symbol.asyncDispose]() {
      for (const { server } of links) server.destroy();
      return front[Symbol.asyncDispose]();
    },
  };
}
