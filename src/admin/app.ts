/** The admin API and the dashboard. */
import { type Context, Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import * as z from "zod";
import { causeOf, UserError } from "../errors.ts";
import { hasRole, type Person } from "../people/roles.ts";
import { CODES } from "../policy/decision.ts";
import { asset } from "./assets.ts";
import type { Backend } from "./backend.ts";
import type { Logins } from "./login.ts";
import { openApi } from "./openapi.ts";
import { ApiError, notFound, NOTHING, readBody, readInput, type Route, route } from "./route.ts";
import { APPROVAL_ROUTES } from "./routes/approvals.ts";
import { EVAL_ROUTES } from "./routes/evals.ts";
import { JOB_ROUTES } from "./routes/jobs.ts";
import { MEND_ROUTES } from "./routes/mend.ts";
import { PEOPLE_ROUTES } from "./routes/people.ts";
import { PROXY_ROUTES } from "./routes/proxy.ts";
import { REQUEST_ROUTES } from "./routes/requests.ts";

const [NONE, SELF] = [["'none'"], ["'self'"]];

export const ROUTES: Route[] = [
  ...REQUEST_ROUTES,
  ...MEND_ROUTES,
  ...JOB_ROUTES,
  ...EVAL_ROUTES,
  ...PROXY_ROUTES,
  ...APPROVAL_ROUTES,
  ...PEOPLE_ROUTES,
  route({
    method: "GET",
    path: "/api/openapi.json",
    summary: "This description",
    role: "viewer",
    input: NOTHING,
    output: z.looseObject({ openapi: z.string() }),
    answer: () => Promise.resolve(openApi(ROUTES)),
  }),
];

export function adminApp(backend: Backend, logins: Logins, sso?: Hono): Hono {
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
  app.use((context, next) => {
    context.header("Cache-Control", "no-store");
    refuseCrossSite(context);
    return next();
  });

  app.get("/healthz", (context) => context.json({ status: "ok" }));
  app.get("/readyz", async (context) => {
    const { unready, warnings = [] } = await backend.proxy.state();
    return context.json({ status: unready ?? "ok", ...warnings.length > 0 && { warnings } }, unready ? 503 : 200);
  });
  app.get("/login", async (context) => {
    const person = logins.byCode(context.req.query("code") ?? "");
    if (person) await logins.begin(context, person);
    return context.redirect(person ? "/" : "/#/?link=used");
  });
  app.post("/login", async (context) => {
    const token = `${(await readBody(context.req.raw)).token}`.trim();
    const person = await logins.byToken(token).catch(unchecked) ?? unauthorised("That token is not valid.");
    await logins.begin(context, person, token);
    return context.json({});
  });
  app.get(
    "/login/options",
    (context) =>
      context.json({ sso: sso !== undefined, codes: CODES, first_page: backend.embedded ? "jobs" : "overview" }),
  );
  if (sso) app.route("/login/sso", sso);

  for (const route of ROUTES) {
    app.on(route.method, route.path, async (context) => {
      const person = await logins.identify(context).catch(unchecked) ?? unauthorised();
      authorise(person, route);
      const answer = await route.answer(await readInput(route, context), { backend, logins, person, context });
      return answer instanceof Response ? answer : context.json(answer);
    });
  }
  app.all("*", async (context) => {
    const file = context.req.method === "GET" || context.req.method === "HEAD" ? asset(context.req.path) : undefined;
    if (file) return context.body(file.body, 200, { "Content-Type": file.type });
    if (/^\/(?:api|metrics)\b/.test(context.req.path) && !await logins.identify(context).catch(unchecked)) {
      unauthorised();
    }
    notFound("route");
  });
  return app.onError(failure);
}

function authorise(person: Person, { role, allAgents }: Route): void {
  if (!hasRole(person, role)) {
    throw new ApiError(403, "forbidden", `This needs the role ${role}, and yours is ${person.role}.`);
  }
  if (allAgents && person.agents) {
    throw new ApiError(403, "forbidden", "This concerns every agent, and you are limited to some.");
  }
}

/** The cause would tell a stranger where the database is. */
function unchecked(): never {
  throw new ApiError(503, "unavailable", "The login cannot be checked without the database. See crabtrap doctor.");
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
