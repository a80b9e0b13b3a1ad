/** `decide` alone, in this process, on requests that have been read already. */
import { decide } from "../../../src/decide/decide.ts";
import { parsePolicy, type Policy } from "../../../src/policy/policy.ts";
import { type RequestView, writtenRequest } from "../../../src/request/view.ts";
import { type Check, medianMs, under } from "./check.ts";

const BATCH = 2000;
const MANY = 10_000;
const BASE = "https://api.example.com";

/** Each kind of rule, with a URL that it matches. */
const KINDS: ((n: number) => [rule: object, url: string])[] = [
  (n) => [{ exact: `${BASE}/v1/status${n}` }, `${BASE}/v1/status${n}`],
  (n) => [{ prefix: `${BASE}/repos/team${n}`, methods: ["GET"] }, `${BASE}/repos/team${n}/widgets/issues?state=open`],
  (n) => [{ glob: `${BASE}/v2/*/items${n}/{id}/**` }, `${BASE}/v2/shop/items${n}/8812/notes`],
  (n) => [{ glob: `${BASE}/files/report${n}-*.json` }, `${BASE}/files/report${n}-march.json`],
  (n) => [{ glob: `https://*.site${n}.example.org/**` }, `https://cdn.site${n}.example.org/assets/app.js`],
  (n) => [{ prefix: `https://host${n}.example.net/` }, `https://host${n}.example.net/simple/requests/`],
  (
    n,
  ) => [
    { prefix: `${BASE}/search${n}`, when: { query: { scope: "public" } } },
    `${BASE}/search${n}?scope=public&q=crab`,
  ],
];

const ACTIONS = ["allow", "allow", "deny", "allow", "ask"];
const policyOf = (rules: object): Policy => parsePolicy(JSON.stringify(rules), "bench.yaml");
const viewOf = (url: string): RequestView =>
  writtenRequest("GET", url, [["Accept", "*/*"], ["User-Agent", "bench/1.0"]]);

export const decisions: Check = async function* () {
  const rounds = 31;
  const batches = [10, MANY].map((count) => {
    const cases = Array.from({ length: count }, (_, n) => KINDS[n % KINDS.length](n));
    const policy = policyOf(Object.groupBy(cases.map(([rule]) => rule), (_, n) => ACTIONS[n % ACTIONS.length]));
    const picks = Array.from({ length: BATCH * rounds }, (_, index) => index * 7919 % count);
    // A view remembers its body, so none is used twice.
    const views = picks.map((n) => viewOf(cases[n][1]));
    return async (round: number) => {
      for (let index = round * BATCH; index < (round + 1) * BATCH; index++) {
        const { decision, decided_by } = await decide(views[index], policy);
        if (decided_by !== "rule" || decision !== ACTIONS[picks[index] % ACTIONS.length]) {
          throw new Error(`A wrong decision for ${cases[picks[index]][1]}`);
        }
      }
    };
  });
  const [few, many] = (await medianMs(rounds, batches)).map((ms) => ms * 1000 / BATCH);
  yield { name: "10 rules, µs", value: few, target: under(5) };
  yield { name: "10,000 rules, µs", value: many, target: under(5) };
  yield { name: "ratio", value: many / few, target: under(2) };
};

const many = (count: number, rule: (n: number) => object): object[] => Array.from({ length: count }, (_, n) => rule(n));
const long = (unit: string): string => unit.repeat(60_000 / unit.length);

const HOSTILE: Record<string, [deny: object[], target: string]> = {
  "30 stars in a segment": [[{ glob: `${BASE}/${"*a".repeat(30)}*b*` }], long("a")],
  "20 ** in a pattern": [[{ glob: `${BASE}/${"**/a/".repeat(20)}b` }], long("a/")],
  "escapes and dot segments": [[{ glob: `${BASE}/**/admin` }], long("%252e%2e/a;b%2f\\")],
  "1,000 rules **/*word*": [many(1000, (n) => ({ glob: `${BASE}/**/*word${n}*` })), long("w/")],
  "1,000 rules **/word/**/x": [
    many(1000, (n) => ({ glob: `${BASE}/**/${n}/**/x` })),
    Array.from({ length: 15_000 }, (_, n) => n % 1000).join("/"),
  ],
  "100 rules on the query": [
    many(100, (n) => ({ prefix: `${BASE}/`, when: { query: { [`key${n}`]: "x" } } })),
    `?${long("a=b&")}`,
  ],
  "100 exact queries": [many(100, (n) => ({ exact: `${BASE}/?key${n}=x` })), `?${long("a=b&")}`],
};

export const hostileDecisions: Check = async function* () {
  for (const [name, [deny, target]] of Object.entries(HOSTILE)) {
    const policy = policyOf({ deny });
    const [value] = await medianMs(3, [() => decide(viewOf(`${BASE}/${target}`), policy)]);
    yield { name: `${name}, ms`, value, target: under(50) };
  }
};
