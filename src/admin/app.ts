/** The admin API and the dashboard. */
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { z } from "zod";
import { causeOf, UserError } from "../errors.ts";
import { asset } from "./assets.ts";
import type { Backend } from "./backend.ts";
import type { Logins } from "./login.ts";
import { openApi } from "./openapi.ts";
import { ApiError, notFound, NOTHING, readBody, readInput, type Route, route } from "./route.ts";
import { EVAL_ROUTES } from "./routes/evals.ts";
import { PROXY_ROUTES } from "./routes/proxy.ts";
import { REQUEST_ROUTES } from "./routes/requests.ts";

const MAX_BODY_BYTES = 4 * 1024 * 1024;
const [NONE, SELF] = [["'none'"], ["'self'"]];

export const ROUTES: Route[] = [
  ...REQUEST_ROUTES,
  ...EVAL_ROUTES,
  ...PROXY_ROUTES,
  route({
    method: "GET",
    path: "/api/me",
    summary: "Who is logged in",
    input: NOTHING,
    output: z.looseObject({ name: z.string() }),
    answer: (_, { person }) => Promise.resolve(person),
  }),
  route({
    method: "POST",
    path: "/api/logout",
    summary: "End the browser's session",
    input: NOTHING,
    output: NOTHING,
    answer: (_, { context, logins }) => Promise.resolve(logins.end(context)).then(() => ({})),
  }),
  route({
    method: "GET",
    path: "/api/openapi.json",
    summary: "This description",
    input: NOTHING,
    output: z.looseObject({ openapi: z.string() }),
    answer: () => Promise.resolve(openApi(ROUTES)),
  }),
];

export function adminApp(backend: Backend, logins: Logins): Hono {
  const app = new Hono();
  app.use(secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: NONE,
      scriptSrc: SELF,
      styleSrc: SELF,
      connectSrc: SELF,
      imgSrc: SELF,
      baseUri: NONE,
      formAction: NONE,
      frameAncestors: NONE,
      requireTrustedTypesFor: ["'script'"],
    },
    strictTransportSecurity: false,
  }));
  app.use(
    bodyLimit({
      maxSize: MAX_BODY_BYTES,
      onError: (context) => failure(new ApiError(413, "too_large", "The body is larger than 4 MiB."), context),
    }),
  );
  app.use((context, next) => {
    context.header("Cache-Control", "no-store");
    refuseCrossSite(context);
    return next();
  });

  app.get("/healthz", (context) => context.json({ status: "ok" }));
  app.get("/readyz", async (context) => {
    const { unready } = await backend.proxy.state();
    return unready ? context.json({ status: unready }, 503) : context.json({ status: "ok" });
  });
  app.get("/login", (context) => {
    const person = logins.byCode(context.req.query("code") ?? "");
    if (person) logins.begin(context, person);
    return context.redirect("/");
  });
  app.post("/login", async (context) => {
    const { token } = await readBody(context.req.raw);
    logins.begin(context, logins.byToken(`${token}`.trim()) ?? unauthorised("That token is not valid."));
    return context.json({});
  });

  for (const route of ROUTES) {
    app.on(route.method, route.path, async (context) => {
      const person = logins.identify(context) ?? unauthorised();
      const answer = await route.answer(await readInput(route, context), { backend, logins, person, context });
      return answer instanceof Response ? answer : context.json(answer);
    });
  }
  app.all("*", (context) => {
    const file = context.req.method === "GET" || context.req.method === "HEAD" ? asset(context.req.path) : undefined;
    if (file) return context.body(file.body, 200, { "Content-Type": file.type });
    if (/^\/(?:api|metrics)\b/.test(context.req.path) && !logins.identify(context)) unauthorised();
    notFound("route");
  });
  return app.onError(failure);
}

function unauthorised(message: string = "Log in, or send a token as Authorization: Bearer."): never {
  throw new ApiError(401, "login_needed", message);
}

/**
 * A page elsewhere cannot send JSON or a token without asking first, and we never say yes.
 * SameSite is not enough, since a page on another port of this host counts as the same site.
 */
function refuseCrossSite({ req }: Context): void {
  if (req.method === "GET" || req.method === "HEAD" || req.header("authorization") !== undefined) return;
  if (req.header("cookie") === undefined && req.path !== "/login") return;
  const origin = req.header("origin");
  const site = req.header("sec-fetch-site") ??
    (origin === undefined || URL.parse(origin)?.host === req.header("host") ? "same-origin" : "");
  if (site === "same-origin" && req.header("content-type")?.startsWith("application/json")) return;
  throw new ApiError(
    403,
    "cross_site",
    "A change needs Content-Type: application/json, from the dashboard's own pages.",
  );
}

function failure(error: Error, context: Context): Response {
  if (error instanceof ApiError) {
    if (error.status === 401) context.header("WWW-Authenticate", "Bearer");
    return context.json({ error: error.code, message: error.message, parameter: error.parameter }, error.status);
  }
  if (error instanceof UserError) return context.json({ error: "refused", message: error.message }, 400);
  return context.json({ error: "failed", message: `It could not be done: ${causeOf(error)}.` }, 500);
}
