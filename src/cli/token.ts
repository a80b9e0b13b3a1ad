import { newToken, tokenHash } from "../policy/tokens.ts";
import { jsonLine, notice, print } from "./output.ts";

export default async function token({ format }: { format: "text" | "json" }): Promise<void> {
  const token = newToken();
  const hash = tokenHash(token);
  if (format === "json") return await print(jsonLine({ token, hash }));
  notice("The first line is the agent's CRABTRAP_AGENT_TOKEN, shown only this once. The second goes in its policy.");
  await print(`${token}\ntokens: ["${hash}"]`);
}
