/** Asks an OpenAI-compatible endpoint for one answer of a given form. Every reply is validated here. */
import type OpenAI from "openai";
import { z } from "zod";
import { bodyOf, type Endpoint, openClient } from "./client.ts";
import { ModelError, unreachable, WIDEN_WINDOW } from "./failure.ts";
import { answerIn, readReply } from "./reply.ts";
import { wasTruncated } from "./truncation.ts";

export { ModelError };

export interface ModelSettings extends Endpoint {
  name: string;
  /** More fields for each call. A null removes one. */
  options?: Record<string, unknown>;
}

export interface Answer<T> {
  value: T;
  promptTokens: number;
  completionTokens: number;
}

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
   * Makes one call, and throws `signal.reason` or a `ModelError`. Strict endpoints need every field of `schema`, so
   * write `nullable` for `optional`. Some ignore it, so `system` must describe the answer too.
   */
  async ask<T>(system: string, user: string, schema: z.ZodType<T>, signal: AbortSignal): Promise<Answer<T>> {
    const body = await this.#client.chat.completions.create({
      model: this.name,
      response_format: formats.getOrInsertComputed(schema, formatOf),
      ...this.#options,
      messages: [{ role: "system", content: system }, { role: "user", content: user }],
      stream: undefined,
    }, { signal }).asResponse().then(bodyOf).catch((error) => {
      signal.throwIfAborted();
      throw unreachable(error);
    });
    const reply = readReply(body);
    const { prompt_tokens = 0, completion_tokens = 0 } = reply.usage ?? {};
    if (wasTruncated(system + user, reply)) {
      const cause = `the endpoint cut the prompt to ${prompt_tokens} tokens to fit its context window`;
      throw new ModelError(`${cause}; ${WIDEN_WINDOW}`, false);
    }
    return { value: answerIn(reply, schema), promptTokens: prompt_tokens, completionTokens: completion_tokens };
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
