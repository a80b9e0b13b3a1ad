import * as z from "zod";
import config from "../../deno.json" with { type: "json" };
import type { Route } from "./route.ts";

const ERROR = z.object({ error: z.string(), message: z.string(), parameter: z.string().optional() });

function schemaOf(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...shape } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return shape;
}

const json = (schema: object): object => ({ "application/json": { schema } });

export function openApi(routes: Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    (paths[route.path.replace(/:(\w+)/g, "{$1}")] ??= {})[route.method.toLowerCase()] = operation(route);
  }
  return {
    openapi: "3.1.0",
    info: { title: "crabtrap admin API", version: config.version },
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    security: [{ token: [] }],
    paths,
  };
}

function operation({ method, path, summary, role, allAgents, input, output }: Route): object {
  const { properties = {}, required = [], ...object } = schemaOf(input, "input");
  const { path: inPath = [], rest = [] } = Object.groupBy(
    Object.entries(properties),
    ([name]) => path.includes(`:${name}`) ? "path" : "rest",
  );
  const parameters = (list: typeof rest, place: string): object[] =>
    list.map(([name, schema]) => ({ name, in: place, schema, required: place === "path" || required.includes(name) }));
  const body = {
    ...object,
    properties: Object.fromEntries(rest),
    required: required.filter((name) => !path.includes(`:${name}`)),
  };
  return {
    summary,
    description: `Needs the role ${role}${allAgents ? ", over all agents" : ""}.`,
    parameters: [...parameters(inPath, "path"), ...method === "GET" ? parameters(rest, "query") : []],
    requestBody: method !== "GET" && rest.length > 0 ? { required: true, content: json(body) } : undefined,
    responses: {
      200: {
        description: "Done",
        content: typeof output === "string" ? { [output]: {} } : json(schemaOf(output, "output")),
      },
      default: { description: "An error", content: json(schemaOf(ERROR, "output")) },
    },
  };
}
