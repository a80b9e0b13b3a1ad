import { deepStrictEqual as deepEqual, strictEqual as equal } from "node:assert";
import { parse } from "yaml";
import { withLinesAdded } from "../../src/policy/insert.ts";

const CHANGE = { allow: [{ prefix: "b.test", methods: ["GET"] }] };
const added = (indent, end = "\n") => `${indent}- prefix: b.test${end}${indent}  methods: [GET]${end}`;

Deno.test("a change adds lines in the file's own style, and leaves every other byte", () => {
  for (
    const [before, lines, after] of [
      ["", `allow:\n${added("  ")}`, ""],
      ["# Only a comment.", `\nallow:\n${added("  ")}`, ""],
      ["\ufeff# A\r\nallow:\r\n    - prefix: a.test  # B\r\n", added("    ", "\r\n"), "\r\n# C\r\nuse: [ codex ]\r\n"],
      ["allow:\n- { prefix: a.test, when: { query: { v: 1.10 } } } # A\n", added(""), "instructions: >\n  a\n  b\n"],
    ]
  ) {
    equal(withLinesAdded(before + after, CHANGE), before + lines + after);
  }
});

Deno.test("a list in any other form gains the entry too", () => {
  const first = { prefix: "a.test" };
  for (
    const text of [
      '{"allow": [{"prefix": "a.test"}]}',
      "allow: {prefix: a.test}",
      "deny: &d [{prefix: a.test}]\nallow: *d",
    ]
  ) {
    deepEqual(parse(withLinesAdded(text, CHANGE)).allow, [first, ...CHANGE.allow]);
  }
  deepEqual(parse(withLinesAdded("allow:\nmode: enforce\n", CHANGE)).allow, CHANGE.allow);
});
