import * as fc from "fast-check";
import assert from "node:assert/strict";
import { approvalsMessage, digestMessages } from "../../src/people/alert_messages.ts";

const PIECES = ["<!channel>", "<@U1>", "@here", "https://a.test/x", "<http://a.test|b>", "www.a.test", "\n", "😀", "."];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 500, size: "max" }).map((all) => all.join(""));

Deno.test("an agent's text makes no mention or link, and a message stays within Slack's limits", async () => {
  await fc.assert(
    fc.property(hostile, (text) => {
      const item = { id: "1", agent: text, method: text, url: text, endpoint: text, reason: text, justification: text };
      const groups = Array(30).fill({ ...item, count: 1 });
      const dashboard = "https://dashboard.test";
      const messages = [
        approvalsMessage(Array(30).fill(item), dashboard).message,
        ...digestMessages({ groups, total: 30, cutOff: [text, text] }, dashboard),
      ];
      assert.equal(JSON.stringify(messages).split("First reason").length - 1, 20);
      for (const { blocks } of messages) {
        assert.ok(blocks.length <= 50 && new TextEncoder().encode(JSON.stringify(blocks)).length < 12_000);
        for (const { text, elements } of blocks) {
          if (elements) assert.match(elements[0].text, /^<https:\/\/dashboard\.test\/#\/[\w/?=]+\|[\w ]+>$/);
          else {
            assert.ok(text.type === "plain_text" && text.text.length <= 3000 && text.text.isWellFormed());
            assert.doesNotMatch(text.text, /[<>]|@\w|:\/\/|\w\.\w/);
          }
        }
      }
    }),
    { seed: 1, numRuns: 30 },
  );
});

Deno.test("long appeals are split over messages, and each is in one", () => {
  const long = "word ".repeat(100);
  const appeal = { kind: "appeal", agent: "bot", method: "POST", url: long, reason: long, justification: long };
  let waiting = Array.from({ length: 20 }, () => ({ ...appeal, id: crypto.randomUUID() }));
  const sizes = [];

  while (waiting.length > 0) {
    const { message, ids } = approvalsMessage(waiting);
    for (const id of ids) assert.ok(JSON.stringify(message).includes(id.slice(-8)));
    waiting = waiting.filter(({ id }) => !ids.includes(id));
    sizes.push(ids.length);
  }

  assert.deepEqual(sizes, [7, 7, 6]);
});
