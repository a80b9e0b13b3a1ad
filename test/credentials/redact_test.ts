import assert from "node:assert/strict";
import { redacted } from "../../src/credentials/redact.ts";
import { NO_VAULT } from "../../src/credentials/vault.ts";

const shown = (text) => redacted(text, NO_VAULT.scanner);

Deno.test("a credential is found by its field's name, and leaves its length", () => {
  assert.equal(shown("/x?a=1&access_token=hunter2&b=2"), "/x?a=1&access_token=[redacted credential, 7 characters]&b=2");
  for (
    const text of [
      '{"user":{"newPassword" : "hunter2 \\"x\\""}}',
      '{"a":"{\\"api_key\\": \\"hunter2\\"}"}',
      "user[password]=hunter2",
      'name="secret"\r\n\r\nhunter2\r\n--B',
      "postgres://me:hunter2@db/x",
      "?key=hunter2hunter2hunter2",
    ]
  ) {
    assert.doesNotMatch(shown(text), /hunter2/, text);
    assert.equal(shown(shown(text)), shown(text));
  }
});

Deno.test("ordinary fields stay", () => {
  for (
    const text of ['{"max_tokens":100,"author":"ann","key":"ENG-12","code":"print(1)"}', "?monkey=0123456789abcdef0123"]
  ) {
    assert.equal(shown(text), text);
  }
});

Deno.test("naming fields password does not hide a page of text", () => {
  const page = "The customers are Ann, Bob and Cy. ".repeat(40);
  assert.ok(shown(JSON.stringify({ password: page })).includes(page));
  assert.ok(shown(`password=${"x".repeat(3000)}`).length > 3000);
  const pieces = JSON.stringify(page.match(/.{35}/g).map((password) => ({ password })));
  assert.ok(shown(pieces).match(/customers/g).length >= 34);
});
