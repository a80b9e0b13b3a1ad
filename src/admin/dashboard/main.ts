/**
 * Draws the page that the address names. The browser loads these modules as they are, with their types stripped, so a
 * new page needs an entry in `PAGES` and its file in `../assets.ts`.
 */
import { render } from "preact";
import { useLayoutEffect, useReducer } from "preact/hooks";
import type { Person } from "../../people/roles.ts";
import { get, send, type Visit } from "./api.ts";
import { approvals, watchApprovals } from "./approvals.ts";
import { type Child, component, h } from "./dom.ts";
import { evalRun } from "./eval_run.ts";
import { evals } from "./evals.ts";
import { useLoad } from "./hooks.ts";
import { job } from "./job.ts";
import { jobs } from "./jobs.ts";
import { login } from "./login.ts";
import { overview } from "./overview.ts";
import { button, empty, link, muted, warning } from "./parts.ts";
import { policies } from "./policies.ts";
import { request } from "./request.ts";
import { mayAll, state, update } from "./state.ts";
import { team } from "./team.ts";
import { traffic } from "./traffic.ts";

/** The first page of each tab is the one that the tab opens. */
const PAGES: { path: string; tab: string; draw(visit: Visit & { key: string }): Child }[] = [
  { path: "/jobs", tab: "Jobs", draw: jobs },
  { path: "/jobs/:id", tab: "Jobs", draw: job },
  { path: "/overview", tab: "Overview", draw: overview },
  { path: "/traffic", tab: "Traffic", draw: traffic },
  { path: "/requests/:id", tab: "Traffic", draw: request },
  { path: "/approvals", tab: "Approvals", draw: approvals },
  { path: "/policies", tab: "Policies", draw: policies },
  { path: "/evals", tab: "Evals", draw: evals },
  { path: "/evals/:id", tab: "Evals", draw: evalRun },
  { path: "/team", tab: "Team", draw: team },
];

/** How far each entry of the browser's history was scrolled. */
const scrolled = new Map<string, number>();

function visitNow(firstPage?: string): Visit & { name?: string } {
  if (!history.state) history.replaceState(`${performance.timeOrigin} ${performance.now()}`, "");
  const [, name, id = "", search] = location.hash.match(/^#\/([^/?]*)(?:\/([^?]+))?(?:\?(.*))?$/) ?? [];
  return { name: name || firstPage, id, query: Object.fromEntries(new URLSearchParams(search)), entry: history.state };
}

function navigation(current?: string): Child {
  const waiting = state.waiting?.length ?? 0;
  const tabs = [...Map.groupBy(PAGES, ({ tab }) => tab)].filter(([tab]) => tab !== "Team" || mayAll());
  return [
    h(
      "nav",
      {},
      tabs.map(([tab, [{ path }]]) =>
        h(
          "a",
          { href: `#${path}`, "aria-current": tab === current ? "page" : undefined },
          tab,
          path === "/approvals" && waiting > 0 && h("span", { class: "badge", "data-kind": "ask" }, waiting),
        )
      ),
    ),
    state.person!.name !== "admin" && muted(`${state.person!.name}, ${state.person!.role}`),
    button("Log out", () => send("POST", "/api/logout").then(() => update({ person: null, waiting: undefined }))),
  ];
}

const app = component((): Child => {
  const [, redraw] = useReducer((turn: number) => turn + 1, 0);
  useLayoutEffect(() => addEventListener("update", redraw), []);
  const options = useLoad("options", (signal) =>
    get<{ sso: boolean; first_page: string }>("/login/options", {}, signal)).value;
  const { failure } = useLoad("me", async (signal) => update({ person: await get<Person>("/api/me", {}, signal) }));
  const { name, ...visit } = visitNow(options?.first_page);
  const key = `${name}/${visit.id}`;
  const page = PAGES.find(({ path }) => path === `/${name}${visit.id && "/:id"}`);
  const { person, waiting, problem, unreachable } = state;
  document.title = `${person && waiting?.length ? `(${waiting.length}) ` : ""}${
    person && page ? `${page.tab} · ` : ""
  }crabtrap`;

  // Another page starts at its top, and Back returns to where it was. A change of filter keeps the focus and the scroll.
  useLayoutEffect(() => {
    document.querySelector("main")!.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [key]);
  useLayoutEffect(() => void (scrolled.has(visit.entry) && scrollTo(0, scrolled.get(visit.entry)!)), [visit.entry]);

  function content(): Child {
    if (!options || person === undefined) return failure && warning(failure);
    if (!person) return login(options.sso, visit.query.link === "used");
    return [
      watchApprovals({}),
      page?.draw({ ...visit, key }) ??
        empty("There is nothing to show here. ", link("#/", "Go to the first page"), "."),
    ];
  }

  return [
    h(
      "header",
      {},
      h("span", { class: "brand" }, h("img", { src: "/assets/icon.svg", alt: "" }), "crabtrap"),
      person && navigation(page?.tab),
    ),
    h(
      "p",
      { id: "problem", role: "alert" },
      unreachable ? "Cannot reach crabtrap. Is it still running? Trying again…" : problem,
    ),
    h("main", { tabindex: -1 }, content()),
  ];
});

history.scrollRestoration = "manual";
addEventListener("hashchange", () => update({ problem: undefined }));
// Once the address has changed, a scroll is the next page's doing.
for (const event of ["scrollend", "click", "keydown"]) {
  addEventListener(event, () => scrolled.set(history.state, scrollY), { capture: true });
}
addEventListener("keydown", (event) => {
  const search = document.querySelector<HTMLElement>("[type=search]");
  if (event.key !== "/" || !search || document.activeElement === search) return;
  event.preventDefault();
  search.focus();
});

render(app({}), document.body);
