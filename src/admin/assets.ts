/** The dashboard's files, which are part of the executable. */
import { stripTypeScriptTypes } from "node:module";
import { extname } from "node:path";
import preact from "preact" with { type: "text" };
import preactHooks from "preact/hooks" with { type: "text" };
import api from "./dashboard/api.ts" with { type: "text" };
import approvals from "./dashboard/approvals.ts" with { type: "text" };
import body from "./dashboard/body.ts" with { type: "text" };
import cardsCss from "./dashboard/cards.css" with { type: "text" };
import chart from "./dashboard/chart.ts" with { type: "text" };
import dom from "./dashboard/dom.ts" with { type: "text" };
import evalRun from "./dashboard/eval_run.ts" with { type: "text" };
import evals from "./dashboard/evals.ts" with { type: "text" };
import filters from "./dashboard/filters.ts" with { type: "text" };
import format from "./dashboard/format.ts" with { type: "text" };
import hooks from "./dashboard/hooks.ts" with { type: "text" };
import iconSvg from "./dashboard/icon.svg" with { type: "text" };
import indexHtml from "./dashboard/index.html" with { type: "text" };
import job from "./dashboard/job.ts" with { type: "text" };
import jobs from "./dashboard/jobs.ts" with { type: "text" };
import live from "./dashboard/live.ts" with { type: "text" };
import login from "./dashboard/login.ts" with { type: "text" };
import main from "./dashboard/main.ts" with { type: "text" };
import mend from "./dashboard/mend.ts" with { type: "text" };
import overview from "./dashboard/overview.ts" with { type: "text" };
import paging from "./dashboard/paging.ts" with { type: "text" };
import parts from "./dashboard/parts.ts" with { type: "text" };
import phoneCss from "./dashboard/phone.css" with { type: "text" };
import policies from "./dashboard/policies.ts" with { type: "text" };
import request from "./dashboard/request.ts" with { type: "text" };
import state from "./dashboard/state.ts" with { type: "text" };
import styleCss from "./dashboard/style.css" with { type: "text" };
import table from "./dashboard/table.ts" with { type: "text" };
import tablesCss from "./dashboard/tables.css" with { type: "text" };
import team from "./dashboard/team.ts" with { type: "text" };
import traffic from "./dashboard/traffic.ts" with { type: "text" };

const FILES = new Map(Object.entries({
  "api.ts": api,
  "approvals.ts": approvals,
  "body.ts": body,
  "cards.css": cardsCss,
  "chart.ts": chart,
  "dom.ts": dom,
  "eval_run.ts": evalRun,
  "evals.ts": evals,
  "filters.ts": filters,
  "format.ts": format,
  "hooks.ts": hooks,
  "icon.svg": iconSvg,
  "index.html": indexHtml,
  "job.ts": job,
  "jobs.ts": jobs,
  "live.ts": live,
  "login.ts": login,
  "main.ts": main,
  "mend.ts": mend,
  "overview.ts": overview,
  "paging.ts": paging,
  "parts.ts": parts,
  "phone.css": phoneCss,
  "policies.ts": policies,
  "request.ts": request,
  "state.ts": state,
  "style.css": styleCss,
  "table.ts": table,
  "tables.css": tablesCss,
  "team.ts": team,
  "traffic.ts": traffic,
  "preact.js": preact,
  "preact/hooks.js": preactHooks,
}));

const TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".ts": "text/javascript",
};
const scripts = new Map<string, string>();

export function asset(path: string): { type: string; body: string } | undefined {
  const name = path === "/" ? "index.html" : path.match(/^\/assets\/(.*)/)?.[1] ?? "";
  const text = FILES.get(name);
  if (text === undefined) return undefined;
  const body = /\.[jt]s$/.test(name) ? scripts.getOrInsertComputed(name, () => forBrowsers(text)) : text;
  return { type: `${TYPES[extname(name)]}; charset=utf-8`, body };
}

/** An import map would be an inline script, which the content security policy forbids, so packages get their paths. */
function forBrowsers(script: string): string {
  return stripTypeScriptTypes(script).replace(/from ?"(preact[\w/]*)"/g, 'from "/assets/$1.js"')
    .replace(/^\/\/# sourceMappingURL=.*/m, "");
}
