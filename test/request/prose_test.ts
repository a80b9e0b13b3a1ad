import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { withoutProse } from "../../src/request/prose.ts";

const PAD = "a".repeat(256);
const cut = (json) => withoutProse(Buffer.from(json, "latin1"), new Set(["text"])).toString("latin1");

function isJson(text) {
  try {
    return JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

Deno.test("only long strings under the named keys are emptied", () => {
  const call = (prose) => ({ text: prose, model: PAD, list: [{ text: "short" }, { text: prose }, "text", PAD] });
  for (const indent of [0, 2]) {
    assert.equal(cut(JSON.stringify(call(`${PAD}\n"\\`), null, indent)), JSON.stringify(call(""), null, indent));
  }
});

Deno.test("a string is emptied only if JSON takes it, whichever byte stands at whichever place of a word", () => {
  for (let byte = 0; byte < 256; byte++) {
    for (const before of ["", "\\", "\\u", "\\u00e", "\xff", "\\\\"]) {
      for (let place = 0; place < 20; place++) {
        const odd = before + String.fromCharCode(byte);
        const json = `{"text":"${"b".repeat(place % 4)}${place < 10 ? odd + PAD : PAD + odd}${"0".repeat(place % 5)}"}`;
        assert.equal(isJson(cut(json)), isJson(json), json);
        if (isJson(json)) assert.equal(cut(json), '{"text":""}');
      }
    }
  }
});
