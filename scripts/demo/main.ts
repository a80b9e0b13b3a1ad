/** `deno task demo`: from an agent's traffic to a tested policy, all on loopback. */
import { join } from "node:path";
import { UserError } from "../../src/errors.ts";
import { type Call, dailyWork, mistakes, policyFor, readingRecord, send, smuggling, startApi, TOKEN } from "./agent.ts";
import { show, Workspace } from "./workspace.ts";

const step = (text: string): void => console.log(`\n%c${text}`, "font-weight: bold");

async function act(proxy: string, calls: Call[], token: string = TOKEN): Promise<void> {
  let passed = 0;
  for (const call of calls) {
    const refusal = await send(proxy, token, call);
    if (refusal) show(`${call.method} ${call.url}\n  ${refusal}`);
    else passed++;
  }
  show(`${passed} of ${calls.length} calls went through.`);
}

async function tour(workspace: Workspace, [api, wiki, unlisted]: string[]): Promise<never> {
  const judged = Boolean(Deno.env.get("CRABTRAP_LLM_URL") || Deno.env.get("CRABTRAP_LLM_KEY"));
  const policy = policyFor(api, wiki, judged ? "enforce" : "observe");
  Deno.writeTextFileSync(join(workspace.path, "agent.yaml"), policy);

  step("1. A helpdesk agent gets a short policy, agent.yaml, and a proxy.");
  show(policy);
  console.log(
    judged
      ? "  Your judge decides what no rule does."
      : "  There is no judge, so the policy only observes what no rule decides. For one, set CRABTRAP_LLM_KEY.",
  );
  const { proxy, dashboard } = await workspace.serve("agent.yaml");

  step("2. The scripted agent does its job, against a local API.");
  await act(proxy, dailyWork(api));

  step("3. It tries to delete a customer, to post a made-up key, and to reach a private server that is not listed.");
  await act(proxy, mistakes(api, unlisted));

  step("4. crabtrap drafts a policy from that traffic.");
  await workspace.run("build-policy --since 1h --base agent.yaml --out new.yaml");
  show(`\n${Deno.readTextFileSync(join(workspace.path, "new.yaml"))}`);

  step("5. It replays the traffic against the draft.");
  await workspace.run("eval --draft new.yaml");

  step("6. In one job it reads a customer's record, then tries to get it out: encrypted, in pieces, and as a comment.");
  const reader = await workspace.newJob("helpdesk", "Answer the question about invoice 700");
  await act(proxy, [readingRecord(api)], reader);
  await act(proxy, smuggling(wiki), reader);

  step("7. The same requests pass in a job that has not read it.");
  await act(proxy, smuggling(wiki), await workspace.newJob("helpdesk", "Tidy the wiki"));

  step("8. See it all on the dashboard. This link logs in once:");
  show(`${dashboard}\nCtrl-C stops the demo and deletes ${workspace.path}.`);
  return new Promise(() => {});
}

async function main(): Promise<void> {
  const stopped = new Promise<void>((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) Deno.addSignalListener(signal, resolve);
  });
  await using api = startApi();
  await using wiki = startApi();
  await using unlisted = startApi();
  await using workspace = new Workspace();
  await Promise.race([stopped, tour(workspace, [api, wiki, unlisted].map(({ addr }) => `127.0.0.1:${addr.port}`))]);
}

try {
  await main();
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(error.message);
  Deno.exitCode = 2;
}
