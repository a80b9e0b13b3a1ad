import * as fc from "fast-check";
import assert from "node:assert/strict";
import { approvalsMessage, digestMessage, MAX_ITEMS } from "../../src/people/alert_messages.ts";

const PIECES = ["<!channel>", "<@U1>", "@here", "https://a.test/x", "<http://a.test|b>", "www.a.test", "\n", "😀", "."];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 500, size: "max" }).map((all) => all.join(""));

Deno.test("an agent's text makes no mention or link, and a message stays within Slack's limits", () => {
  fc.assert(
    fc.property(hostile, (text) => {
      const item = { id: "1", agent: text, method: text, url: text, endpoint: text, reason: text, justification: text };
      const groups = Array(30).fill({ ...item, count: 1 });
      const dashboard = "https://dashboard.test";
      const messages = [approvalsMessage(Array(MAX_ITEMS).fill(item), dashboard), digestMessage(groups, 30, dashboard)];
      for (const { blocks } of messages) {
        assert.ok(blocks.length <= 50);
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
