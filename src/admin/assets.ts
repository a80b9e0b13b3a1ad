/** The dashboard's files, which are part of the executable. */
import { stripTypeScriptTypes } from "node:module";
import { extname } from "node:path";
import api from "./dashboard/api.ts" with { type: "text" };
import approvals from "./dashboard/approvals.ts" with { type: "text" };
import cards from "./dashboard/cards.css" with { type: "text" };
import chart from "./dashboard/chart.ts" with { type: "text" };
import dom from "./dashboard/dom.ts" with { type: "text" };
import evalRun from "./dashboard/eval_run.ts" with { type: "text" };
import evals from "./dashboard/evals.ts" with { type: "text" };
import filters from "./dashboard/filters.ts" with { type: "text" };
import format from "./dashboard/format.ts" with { type: "text" };
import icon from "./dashboard/icon.svg" with { type: "text" };
import index from "./dashboard/index.html" with { type: "text" };
import login from "./dashboard/login.ts" with { type: "text" };
import main from "./dashboard/main.ts" with { type: "text" };
import overview from "./dashboard/overview.ts" with { type: "text" };
import paging from "./dashboard/paging.ts" with { type: "text" };
import parts from "./dashboard/parts.ts" with { type: "text" };
import person from "./dashboard/person.ts" with { type: "text" };
import policies from "./dashboard/policies.ts" with { type: "text" };
import request from "./dashboard/request.ts" with { type: "text" };
import style from "./dashboard/style.css" with { type: "text" };
import tables from "./dashboard/tables.css" with { type: "text" };
import traffic from "./dashboard/traffic.ts" with { type: "text" };

const FILES = new Map(Object.entries({
  "api.ts": api,
  "approvals.ts": approvals,
  "cards.css": cards,
  "chart.ts": chart,
  "dom.ts": dom,
  "eval_run.ts": evalRun,
  "evals.ts": evals,
  "filters.ts": filters,
  "format.ts": format,
  "icon.svg": icon,
  "index.html": index,
  "login.ts": login,
  "main.ts": main,
  "overview.ts": overview,
  "paging.ts": paging,
  "parts.ts": parts,
  "person.ts": person,
  "policies.ts": policies,
  "request.ts": request,
  "style.css": style,
  "tables.css": tables,
  "traffic.ts": traffic,
}));

const TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html",
  ".svg": "image/svg+xml",
  ".ts": "text/javascript",
};
const scripts = new Map<string, string>();

export function asset(path: string): { type: string; body: string } | undefined {
  const name = path === "/" ? "index.html" : path.match(/^\/assets\/(.*)/)?.[1] ?? "";
  const text = FILES.get(name);
  if (text === undefined) return undefined;
  const body = name.endsWith(".ts") ? scripts.getOrInsertComputed(name, () => stripTypeScriptTypes(text)) : text;
  return { type: `${TYPES[extname(name)]}; charset=utf-8`, body };
}
