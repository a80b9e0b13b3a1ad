/** Asks an OpenAI-compatible endpoint for one answer of a given form. Every reply is validated here. */
import type OpenAI from "openai";
import * as z from "zod";
import { shortHash } from "../short_hash.ts";
import { bodyOf, type ModelEndpoint, openClient } from "./client.ts";
import { ModelError, unreachable, WIDEN_WINDOW } from "./failure.ts";
import { answerIn, readReply, type Reply } from "./reply.ts";
import { mayBeTruncated, wasTruncated } from "./truncation.ts";

export { ModelError };

export interface ModelSettings extends ModelEndpoint {
  name: string;
  /** More fields for each call. A null removes one. */
  options?: Record<string, unknown>;
}

export interface ModelOutput<T> {
  value: T;
  promptTokens: number;
  completionTokens: number;
}

export interface Tokens {
  prompt_tokens: number;
  completion_tokens: number;
}

const PADDING = "\n\nThat is all of this message.";

const countOf = ({ usage }: Reply): number => usage?.prompt_tokens ?? 0;

export class Model {
  readonly name: string;
  #client: OpenAI;
  #options: Record<string, unknown>;

  constructor({ name, options = {}, ...endpoint }: ModelSettings) {
    this.name = name;
    this.#client = openClient(endpoint);
    this.#options = Object.fromEntries(Object.entries(options).map(([field, value]) => [field, value ?? undefined]));
  }

  /**
   * Throws `signal.reason` or a `ModelError`. Strict endpoints need every field of `schema`, so write `nullable` for
   * `optional`. Some ignore it, so `system` must describe the answer too. `spent` counts tokens even when it throws.
   */
  async ask<T>(
    system: string,
    user: string,
    schema: z.ZodType<T>,
    signal: AbortSignal,
    spent: Tokens = { prompt_tokens: 0, completion_tokens: 0 },
  ): Promise<ModelOutput<T>> {
    const call = async (system: string): Promise<Reply> => {
      const reply = readReply(await this.#post(system, user, schema, signal));
      spent.prompt_tokens += countOf(reply);
      spent.completion_tokens += reply.usage?.completion_tokens ?? 0;
      return reply;
    };
    const reply = await call(system);
    const read = countOf(reply);
    // A longer prompt that gets the same count shows that the count is the window's.
    const cut = wasTruncated(system + user, reply) ||
      (mayBeTruncated(system + user, reply) && countOf(await call(system + PADDING)) <= read);
    if (cut) {
      throw new ModelError(
        `the endpoint cut the prompt to ${read} tokens to fit its context window; ${WIDEN_WINDOW}`,
        false,
      );
    }
    return {
      value: answerIn(reply, schema),
      promptTokens: read,
      completionTokens: reply.usage?.completion_tokens ?? 0,
    };
  }

  #post(system: string, user: string, schema: z.ZodType, signal: AbortSignal): Promise<unknown> {
    // Calls share only their system message, so that is what is marked for the cache.
    const cached = this.#options.prompt_cache_options !== undefined;
    const marked = [{ type: "text", text: system, prompt_cache_breakpoint: { mode: "explicit" } } as const];
    return this.#client.chat.completions.create({
      model: this.name,
      prompt_cache_key: cached ? `crabtrap-${shortHash(system)}` : undefined,
      response_format: formats.getOrInsertComputed(schema, formatOf),
      ...this.#options,
      messages: [{ role: "system", content: cached ? marked : system }, { role: "user", content: user }],
      stream: undefined,
    }, { signal }).asResponse().then(bodyOf).catch((error) => {
      signal.throwIfAborted();
      throw unreachable(error);
    });
  }
}

const formats = new WeakMap<z.ZodType, OpenAI.ResponseFormatJSONSchema>();

/** Some endpoints refuse these. The reply is still held to them. */
const RANGE_KEYWORD = /^(min|max|exclusiveM|multipleOf$|pattern$|format$)/;

function formatOf(schema: z.ZodType): OpenAI.ResponseFormatJSONSchema {
  const { $schema: _, ...shape } = z.toJSONSchema(schema, {
    override({ jsonSchema }) {
      for (const keyword in jsonSchema) if (RANGE_KEYWORD.test(keyword)) delete jsonSchema[keyword];
      // OpenAI's strict mode has no `oneOf`.
      if (jsonSchema.oneOf) jsonSchema.anyOf = jsonSchema.oneOf;
      delete jsonSchema.oneOf;
    },
  });
  return { type: "json_schema", json_schema: { name: "answer", strict: true, schema: shape } };
}
