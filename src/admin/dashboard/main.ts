/** Draws the page that the address names. */
import { send, type Visit } from "./api.ts";
import { approvals, waitingCount, watchApprovals } from "./approvals.ts";
import { attempt, type Child, fill, h } from "./dom.ts";
import { evalRun } from "./eval_run.ts";
import { evals } from "./evals.ts";
import { login } from "./login.ts";
import { overview } from "./overview.ts";
import { button, empty, link, muted } from "./parts.ts";
import { loadPerson } from "./person.ts";
import { policies } from "./policies.ts";
import { request } from "./request.ts";
import { traffic } from "./traffic.ts";

/** The first page of each tab is the one that the tab opens. */
const PAGES: { path: string; tab: string; draw(visit: Visit): Promise<Child> }[] = [
  { path: "/overview", tab: "Overview", draw: overview },
  { path: "/traffic", tab: "Traffic", draw: traffic },
  { path: "/requests/:id", tab: "Traffic", draw: request },
  { path: "/approvals", tab: "Approvals", draw: approvals },
  { path: "/policies", tab: "Policies", draw: policies },
  { path: "/evals", tab: "Evals", draw: evals },
  { path: "/evals/:id", tab: "Evals", draw: evalRun },
];

const header = document.querySelector("header")!;
const main = document.querySelector("main")!;
const brand = h("span", { class: "brand" }, h("img", { src: "/assets/icon.svg", alt: "" }), "crabtrap");
const tabs = [...Map.groupBy(PAGES, ({ tab }) => tab)].map(([tab, [{ path }]]) =>
  link(`#${path}`, tab, path === "/approvals" && waitingCount)
);
let leaving = new AbortController();
let shown = "";

async function navigate(): Promise<void> {
  leaving.abort();
  const { signal } = leaving = new AbortController();
  const [, name, id = "", search] = location.hash.match(/^#\/([^/?]+)(?:\/([^?]+))?(?:\?(.*))?$/) ?? ["", "overview"];
  const page = PAGES.find(({ path }) => path === `/${name}${id && "/:id"}`);
  for (const tab of tabs) tab.ariaCurrent = tab.firstChild!.textContent === page?.tab ? "page" : null;
  document.title = `${page?.tab ?? "Not found"} · crabtrap`;
  let content: Child = empty("There is nothing to show here. ", link("#/overview", "Go to the overview"), ".");
  main.ariaBusy = "true";
  try {
    if (page) content = await page.draw({ id, query: Object.fromEntries(new URLSearchParams(search)), signal });
  } finally {
    if (!signal.aborted) show(content, `${name}/${id}`);
  }
}

/** A change of filter keeps the focus and the scroll. Another page starts at its top. */
function show(content: Child, page: string): void {
  const focused = document.activeElement?.getAttribute("name");
  fill(main, content);
  main.ariaBusy = null;
  if (page !== shown) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (focused) {
    const control = main.querySelector<HTMLElement>(`[name="${focused}"]`);
    control?.focus();
    if (control instanceof HTMLInputElement) control.selectionStart = control.value.length;
  }
  shown = page;
}

async function logOut(): Promise<void> {
  await send("POST", "/api/logout");
  dispatchEvent(new Event("loggedout"));
}

addEventListener("loggedout", () => {
  leaving.abort();
  fill(header, brand);
  show(login(), "login");
});

addEventListener("keydown", (event) => {
  const search = main.querySelector<HTMLElement>("[type=search]");
  if (event.key !== "/" || !search || document.activeElement === search) return;
  event.preventDefault();
  search.focus();
});

attempt(async () => {
  const { name } = await loadPerson();
  fill(header, brand, h("nav", {}, tabs), name !== "admin" && muted(name), button("Log out", logOut));
  addEventListener("hashchange", () => attempt(navigate));
  watchApprovals();
  await navigate();
});
