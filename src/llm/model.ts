/** The client for an OpenAI-compatible endpoint. */
import OpenAI from "openai";
import { z } from "zod";
import { causeOf } from "../errors.ts";

export interface ModelSettings {
  url: string;
  key?: string;
  name: string;
}

export interface Answer<T> {
  value: T;
  promptTokens: number;
  completionTokens: number;
}

/** There is no usable answer. In an outage the endpoint is at fault; otherwise the prompt may be. */
export class ModelError extends Error {
  constructor(message: string, readonly outage: boolean) {
    super(message);
  }
}

export class Model {
  readonly name: string;
  #client: OpenAI;

  constructor({ url, key, name }: ModelSettings) {
    this.name = name;
    // Every default that the SDK would take from the environment is set, since those are often the agent's own.
    this.#client = new OpenAI({
      baseURL: url,
      apiKey: key ?? "none",
      organization: null,
      project: null,
      maxRetries: 0,
    });
  }

  async ask<T>(system: string, user: string, schema: z.ZodType<T>, signal: AbortSignal): Promise<Answer<T>> {
    const { $schema: _, ...shape } = z.toJSONSchema(schema);
    const reply = await this.#client.chat.completions.create({
      model: this.name,
      messages: [{ role: "system", content: system }, { role: "user", content: user }],
      response_format: { type: "json_schema", json_schema: { name: "answer", strict: true, schema: shape } },
    }, { signal }).catch((error) => {
      throw new ModelError(causeOf(error), true);
    });
    try {
      return {
        value: schema.parse(JSON.parse(reply.choices[0].message.content ?? "")),
        promptTokens: reply.usage?.prompt_tokens ?? 0,
        completionTokens: reply.usage?.completion_tokens ?? 0,
      };
    } catch {
      throw new ModelError("its reply is not in the form that was asked for", false);
    }
  }
}
