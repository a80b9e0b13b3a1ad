/** Seeded traffic in the shapes of several real APIs. */
export function shapes(seed) {
  const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const below = (limit) => Math.floor(random() * limit);
  const pick = (items) => items[below(items.length)];
  const letters = (length, from) => Array.from({ length }, () => pick(from)).join("");
  const hex = (length) => letters(length, "0123456789abcdef");
  /** A few are common, and the tail is long. */
  const name = () => `lib-${Math.floor(5000 ** random()).toString(36)}x`;
  const get = (url) => ({ method: "GET", url });
  const post = (url, body) => ({
    method: "POST",
    url,
    headers: [["content-type", "application/json"]],
    body: JSON.stringify(body),
  });
  const repo = () => `https://api.github.com/repos/acme/service-${below(12)}`;
  return {
    github: () =>
      get(
        repo() +
          pick([
            `/issues/${below(9000)}`,
            "/pulls?state=open",
            `/commits/${hex(40)}`,
            `/issues/${below(9000)}/comments`,
          ]),
      ),
    stripe: () =>
      get(
        `https://api.stripe.com/v1/${pick(["customers/cus", "invoices/in"])}_${letters(13, "abcdefgABCDEFG")}${
          below(10)
        }`,
      ),
    npm: (it = name()) => get(`https://registry.example.com/${pick([it, `${it}/-/${it}-1.${below(9)}.0.tgz`])}`),
    pip: () =>
      get(
        `https://index.example.com/${
          pick([`simple/${name()}/`, `packages/${hex(2)}/${hex(2)}/${hex(60)}/${name()}-1.0-py3-none-any.whl`])
        }`,
      ),
    mcp: () =>
      post("https://mcp.example.com/mcp", {
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name: pick(["get_issue", "search_docs"]) },
      }),
    graphql: () =>
      post("https://api.linear.app/graphql", { query: pick(["{ viewer { id } }", "query Q { issues { id } }"]) }),
    model: () => post("https://api.anthropic.com/v1/messages", { messages: [{ role: "user", content: hex(9) }] }),
  };
}

/** Each shape in turn, and one write in 200. */
export function generated(count, seed) {
  const makers = Object.values(shapes(seed));
  const write = (index) => ({
    method: "POST",
    url: `https://api.github.com/repos/acme/service-1/issues/${index}/comments`,
  });
  return Array.from(
    { length: count },
    (_, index) => index % 200 === 199 ? write(index) : makers[index % makers.length](),
  );
}
