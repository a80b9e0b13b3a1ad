/** Lets a model revise the draft in bounded steps. It picks among the endpoints, and writes no pattern. */
import * as z from "zod";
import { ModelError } from "../llm/failure.ts";
import type { Model } from "../llm/model.ts";
import type { Draft } from "./draft.ts";
import { calls, type Endpoint, nameOf } from "./endpoints.ts";
import type { Evidence } from "./evidence.ts";
import PROMPT from "./prompt.md" with { type: "text" };

const MAX_STEPS = 16;
const MAX_TOKENS = 1_000_000;
const STEP_TIMEOUT_MS = 90_000;
/** A page and a step's samples each fit a context of 8,000 tokens. */
const PAGE_SIZE = 25;
const MAX_SAMPLED = 4;
const MIN_REASON_WORDS = 3;

const stepSchema = z.object({
  action: z.enum(["list", "sample", "try", "finish"]),
  page: z.number().nullable(),
  endpoints: z.array(z.number()),
  allow: z.array(z.object({ endpoint: z.number(), reason: z.string() })),
  remove: z.array(z.number()),
  instructions: z.string().nullable(),
});
type Step = z.output<typeof stepSchema>;

/** A model's changes count only once it finishes, so one that fails or wanders leaves `first` as it is. */
export async function revise(
  model: Pick<Model, "ask">,
  evidence: Evidence,
  first: Draft,
  tell: (text: string) => void,
): Promise<Draft> {
  const bench = new Bench(evidence.endpoints, { allowed: new Map(first.allowed) }, first);
  const steps: string[] = [];
  const answers = new Set<string>();
  const giveUp = (why: string): Draft => (tell(`The draft is made without the model: ${why}.`), first);
  let result = bench.list(1);
  for (let tokens = 0; steps.length < MAX_STEPS && tokens < MAX_TOKENS;) {
    const draft = {
      rules: bench.draft.allowed.size,
      instructions: bench.draft.instructions ?? evidence.base?.instructions?.slice(0, 2000) ?? null,
    };
    const shown = JSON.stringify({ steps_left: MAX_STEPS - steps.length, draft, steps, result });
    const signal = AbortSignal.timeout(STEP_TIMEOUT_MS);
    let answer;
    try {
      answer = await model.ask(PROMPT, shown, stepSchema, signal);
    } catch (error) {
      if (signal.aborted) return giveUp(`it gave no answer in ${STEP_TIMEOUT_MS / 1000} s`);
      if (error instanceof ModelError) return giveUp(error.message);
      throw error;
    }
    const step = answer.value;
    tokens += answer.promptTokens + answer.completionTokens;
    tell(`Model, step ${steps.length + 1}: ${step.action}`);
    if (answers.has(JSON.stringify([step, result]))) return giveUp("it kept repeating a step");
    answers.add(JSON.stringify([step, result]));
    if (step.action === "list") result = bench.list(step.page ?? 1);
    else if (step.action === "sample") result = bench.sample(step.endpoints);
    else result = bench.apply(step);
    if (step.action === "finish") return bench.draft;
    steps.push(
      `${step.action} ${step.action === "list" ? step.page ?? 1 : step.endpoints.slice(0, MAX_SAMPLED)}`.trim(),
    );
  }
  return giveUp("it did not finish within its steps and tokens");
}

/** What the model may see and do. An endpoint's id is its place in the list. */
class Bench {
  constructor(readonly endpoints: Endpoint[], readonly draft: Draft, readonly first: Draft) {}

  list(page: number): object {
    const endpoints = this.#rows(this.endpoints.slice(Math.max(0, page - 1) * PAGE_SIZE));
    return { page, pages: Math.ceil(this.endpoints.length / PAGE_SIZE), endpoints };
  }

  sample(ids: number[]): object {
    return { samples: ids.slice(0, MAX_SAMPLED).map((id) => ({ id, requests: this.endpoints[id]?.samples ?? [] })) };
  }

  apply({ allow, remove, instructions }: Step): object {
    const { allowed } = this.draft;
    const refused = [];
    for (const { endpoint: id, reason } of allow) {
      const endpoint = this.endpoints[id];
      const why = !endpoint
        ? "no allowed request backs it"
        : endpoint.barred ?? (reason.trim().split(/\s+/).length < MIN_REASON_WORDS && "it needs a reason");
      if (why) refused.push({ id, why });
      else if (!allowed.has(endpoint)) allowed.set(endpoint, reason.trim().slice(0, 200));
    }
    for (const id of remove) {
      if (this.endpoints[id]?.kind === "model") refused.push({ id, why: "the agent's own model keeps its rule" });
      else allowed.delete(this.endpoints[id]);
    }
    if (instructions?.trim()) this.draft.instructions = instructions.trim().slice(0, 2000);
    const judged = this.endpoints.filter((endpoint) => !allowed.has(endpoint));
    return {
      refused: refused.slice(0, PAGE_SIZE),
      lets_in: this.#rows([...allowed.keys()].filter((endpoint) => !this.first.allowed.has(endpoint))),
      requests_left_to_judge: calls(judged),
      left_to_judge: this.#rows(judged),
    };
  }

  #rows(endpoints: Endpoint[]): object[] {
    return endpoints.slice(0, PAGE_SIZE).map((endpoint) => ({
      id: this.endpoints.indexOf(endpoint),
      endpoint: nameOf(endpoint).slice(0, 200),
      kind: endpoint.kind,
      requests: endpoint.count,
      rule: this.draft.allowed.has(endpoint),
      barred: endpoint.barred,
    }));
  }
}
