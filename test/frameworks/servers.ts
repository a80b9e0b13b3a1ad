import express from "express";
import { createSchema, createYoga } from "graphql-yoga";
import methodOverride from "method-override";
import multer from "multer";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { start } from "../support/command.ts";

async function program(...command) {
  const child = start(command, { cwd: import.meta.dirname });
  const [, port] = await child.printed(/http:\/\/127\.0\.0\.1:(\d+)\D/);
  return { port: Number(port), [Symbol.asyncDispose]: () => child[Symbol.asyncDispose]() };
}

async function listening(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { port: server.address().port, [Symbol.asyncDispose]: () => new Promise((done) => server.close(done)) };
}

function expressApp() {
  const app = express().set("query parser", "extended");
  app.use(express.urlencoded({ extended: true, limit: "1mb" }), express.json({ limit: "1mb" }), multer().any());
  app.use(methodOverride(), methodOverride("_method"), methodOverride(({ body }) => body?._method));
  app.all("/refunds", ({ method, query, body }, response) => {
    response.json({
      route: "refunds",
      method,
      value: [query.do_it, body?.do_it].filter((value) => value !== undefined),
    });
  });
  return app.use((_error, _request, response, _next) => response.status(400).end());
}

/** Each answers `/refunds` with the method that it took, and the value of its parameter `do_it`. */
export const FRAMEWORKS = {
  Rails: () => program("ruby", join(import.meta.dirname, "rails.rb")),
  PHP: () => program("php", "-S", "127.0.0.1:0", "-q", "index.php"),
  Flask: () => program("python3", "-B", "flask_app.py"),
  Express: () => listening(expressApp()),
};

/** It calls `ran` with each field that it resolves. Its one stored document is a mutation. */
export function startGraphql(ran) {
  const resolve = (name) => () => (ran(name), true);
  const schema = createSchema({
    typeDefs: "type Query { viewer: Boolean, secrets: Boolean } type Mutation { drop: Boolean }",
    resolvers: {
      Query: { viewer: resolve("viewer"), secrets: resolve("secrets") },
      Mutation: { drop: resolve("drop") },
    },
  });
  const stored = {
    onParams: ({ params, setParams }) =>
      void (params.extensions?.persistedQuery && setParams({ query: "{ secrets }" })),
  };
  return listening(createYoga({ schema, batching: true, logging: false, plugins: [stored] }));
}

/** Sends the very bytes, and gives the JSON in the response, if there is any. */
export async function send(port, { method, target, headers, body }) {
  const socket = connect(port, "127.0.0.1");
  const lines = [...headers, ["Host", "a.test"], ["Content-Length", body.length], ["Connection", "close"]];
  const head = `${method} ${target} HTTP/1.1\r\n${lines.map((line) => `${line.join(": ")}\r\n`).join("")}\r\n`;
  socket.write(Buffer.concat([Buffer.from(head, "latin1"), body]));
  // Werkzeug 3 reads what is left of a request until the client ends its side.
  const response = await Array.fromAsync(socket, (chunk) => (socket.end(), chunk)).then(Buffer.concat, () => "");
  return JSON.parse(/^HTTP\/1\.. 200 [^]*?\r\n\r\n[^{]*(\{.*\})/.exec(`${response}`)?.[1] ?? "null");
}
