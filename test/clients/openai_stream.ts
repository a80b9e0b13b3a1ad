import OpenAI from "openai";

const [url] = Deno.args;
const openai = new OpenAI({ baseURL: new URL("/v1", url).href, apiKey: "test-key", maxRetries: 0 });
const messages = [{ role: "user", content: "Count." }];
for await (const chunk of await openai.chat.completions.create({ model: "scripted", messages, stream: true })) {
  console.log(chunk.choices[0].delta.content);
  // The origin holds back each event until it hears that the last one arrived.
  await (await fetch(`${url}/next`)).text();
}
