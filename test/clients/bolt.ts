/** Posts a message with Slack's Bolt, which sends its token in the header and in the form. */
import { App } from "@slack/bolt";

const token = Deno.env.get("SLACK_BOT_TOKEN");
const app = new App({ token, signingSecret: "unused", deferInitialization: true });
await app.init();
const { ok } = await app.client.chat.postMessage({ token, channel: "dev", text: token });
console.log(ok);
Deno.exit(0);
