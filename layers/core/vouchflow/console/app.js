// The console's frame: signing in, the navigation, and opening the page that the address names.

import { assetUrl, load, ROOT } from "./boot.js";
import { api, ApiError, session } from "./lib/api.js";
import { fill, h, set } from "./lib/dom.js";
import { currentRoute } from "./lib/routes.js";
import { emptyState, errorState, icon, linkButton, loadingState, pageHeader } from "./ui/kit.js";

/** @type {{path: string, title: string, symbol: import("./ui/kit.js").Icon, permission?: string}[]} */
const SECTIONS = [
  { path: "/", title: "Overview", symbol: "grid" },
  { path: "/workflows", title: "Workflows", symbol: "flow" },
  { path: "/executions", title: "Executions", symbol: "play" },
  { path: "/metrics", title: "Metrics", symbol: "chart", permission: "metrics:read" },
  { path: "/audit", title: "Audit trail", symbol: "list", permission: "audit:read" },
  { path: "/tokens", title: "Tokens", symbol: "key", permission: "tokens:manage" },
];

const main = h("main", { tabindex: -1 });
/** @type {Me | null} */
let me = null;
let visit = new AbortController();

const brand = () =>
  h("a", { class: "brand", href: ROOT.href }, h("img", { src: assetUrl("icon.svg"), alt: "" }), "Vouchflow");

/** @param {Me} user */
const sectionsOf = (user) =>
  SECTIONS.filter(({ permission }) => !permission || user.permissions.includes(permission));

function signOut() {
  sessionStorage.clear();
  me = null;
  open();
}

/** @param {Me} user */
function showFrame(user) {
  const links = sectionsOf(user).map(({ path, title, symbol }) =>
    h("a", { href: `#${path}` }, icon(symbol), title),
  );
  fill(
    document.body,
    h("button", { class: "button skip-link", onclick: () => main.focus() }, "Skip to content"),
    h(
      "div",
      "frame",
      h(
        "header",
        "sidebar",
        brand(),
        h("nav", { "aria-label": "Sections" }, links),
        h(
          "div",
          "account",
          h("div", "", h("strong", "clip", user.name), h("span", "muted small", user.role)),
          h("button", { class: "button subtle", onclick: signOut }, "Sign out"),
        ),
      ),
      main,
    ),
    h("div", { class: "toasts", role: "status" }),
  );
}

/** @param {Child} content */
function showGate(content) {
  document.title = "Sign in · Vouchflow";
  fill(document.body, h("main", "gate", h("div", "stack", brand(), content)));
  document.querySelector("input")?.focus();
}

/** @param {ReturnType<typeof currentRoute>} route @param {Me} user @param {AbortSignal} signal @returns {Promise<Child>} */
async function render({ page, section, id, query }, user, signal) {
  const home = linkButton("#/", "Go to the overview");
  if (!page)
    return [pageHeader("Page not found"), emptyState("There is no such page", "Check the link.", home)];
  if (!sectionsOf(user).some(({ path }) => path === section)) {
    return [
      pageHeader("Admins only"),
      emptyState("This page is for admins", `You are signed in as ${user.name}.`, home),
    ];
  }
  try {
    /** @type {{default: Page}} */
    const module = await load(`pages/${page}.js`);
    return await module.default({ id, query, me: user, signal });
  } catch (error) {
    if (signal.aborted) return null;
    if (!(error instanceof ApiError)) {
      reportError(error);
      return [pageHeader("Something went wrong"), errorState(error, () => location.reload())];
    }
    if (error.status !== 404) return [pageHeader("Something went wrong"), errorState(error, open)];
    return [
      pageHeader("Not found"),
      emptyState(error.message, "It may have been deleted, or belong to someone else.", home),
    ];
  }
}

/** `vouchflow serve` opens `#token=…`. It must not stay in the address bar or the history. */
function takeTokenFromAddress() {
  const token =
    location.hash.startsWith("#token=") && new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  session.begin(token);
  me = null;
  history.replaceState(null, "", "#/");
}

async function askForToken(refused = false) {
  /** @type {typeof import("./ui/sign-in.js")} */
  const { signIn } = await load("ui/sign-in.js");
  showGate(signIn(refused, open));
}

async function open() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  takeTokenFromAddress();
  if (!session.token()) return askForToken();
  const isFirst = !me;
  if (!me) {
    try {
      me = /** @type {Me} */ (await api.get("/me", { signal }));
    } catch (error) {
      const another = h("button", { class: "button", onclick: signOut }, "Use another token");
      return signal.aborted || showGate([h("h1", "", "Could not sign in"), errorState(error, open), another]);
    }
    showFrame(me);
  }

  const route = currentRoute();
  for (const link of document.querySelectorAll("a")) {
    if (link.closest(".sidebar nav"))
      set(link, { "aria-current": link.hash === `#${route.section}` ? "page" : null });
  }
  document.querySelector("dialog")?.close();
  // A filter opens its page afresh, and whoever is choosing with the keyboard must keep their place.
  const filter = document.activeElement?.closest(".filters select")?.getAttribute("name");
  fill(main, loadingState());
  const content = await render(route, me, signal);
  if (signal.aborted) return;
  fill(main, content);
  document.title = `${main.querySelector("h1")?.textContent} · Vouchflow`;
  scrollTo(0, 0);
  const selects = [...main.querySelectorAll("select")];
  if (!isFirst) (selects.find(({ name }) => name === filter) ?? main).focus({ preventScroll: true });
}

session.addEventListener("refused", () => {
  visit.abort();
  session.end();
  me = null;
  askForToken(true);
});
addEventListener("hashchange", open);
open();
