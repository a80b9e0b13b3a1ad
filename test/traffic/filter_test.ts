import assert from "node:assert/strict";
import { parseFilter } from "../../src/traffic/filter.ts";

Deno.test("a time is an age or an ISO date, in UTC unless it names a zone", () => {
  for (const [since, seconds] of [["90s", 90], ["30m", 1800], ["1.5h", 5400], ["3d", 259200], ["2w", 1209600]]) {
    const before = Date.now();
    const then = parseFilter({ since }).since.getTime() + seconds * 1000;
    assert(before <= then && then <= Date.now(), since);
  }
  for (const until of ["2027-01-02", "2027-01-02 00:00", "2027-01-02T00:00:00.000Z", "2027-01-02T02:00+02:00"]) {
    assert.equal(parseFilter({ until }).until.toISOString(), "2027-01-02T00:00:00.000Z", until);
  }
});

Deno.test("a bad filter is named, with its value", () => {
  const bad = {
    since: ["3", "yesterday", "2027-02-30"],
    until: ["2027-01-02T25:00"],
    decision: ["x"],
    limit: ["0", "x"],
  };
  for (const [name, values] of Object.entries(bad)) {
    for (const value of values) {
      assert.throws(() => parseFilter({ [name]: value }, "--"), { message: RegExp(`^--${name} must be .+"${value}"`) });
    }
  }
});
