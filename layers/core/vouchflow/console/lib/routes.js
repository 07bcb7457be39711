// A view's address is the URL's fragment, so it can be shared and is still there after signing in.

import { queryString } from "./api.js";

/** @type {{path: RegExp, page: string, section: string}[]} */
const ROUTES = [
  { path: /^\/$/, page: "overview", section: "/" },
  { path: /^\/workflows$/, page: "workflows", section: "/workflows" },
  { path: /^\/workflows\/new$/, page: "templates", section: "/workflows" },
  { path: /^\/workflows\/draft$/, page: "editor", section: "/workflows" },
  { path: /^\/workflows\/(\w+)$/, page: "editor", section: "/workflows" },
  { path: /^\/workflows\/(\w+)\/run$/, page: "run", section: "/workflows" },
  { path: /^\/workflows\/(\w+)\/versions$/, page: "versions", section: "/workflows" },
  { path: /^\/workflows\/(\w+)\/schedules$/, page: "schedules", section: "/workflows" },
  { path: /^\/executions$/, page: "executions", section: "/executions" },
  { path: /^\/executions\/(\w+)$/, page: "execution", section: "/executions" },
  { path: /^\/evidence\/([\w.~-]+)$/, page: "evidence", section: "/executions" },
  { path: /^\/metrics$/, page: "metrics", section: "/metrics" },
  { path: /^\/audit$/, page: "audit", section: "/audit" },
  { path: /^\/tokens$/, page: "tokens", section: "/tokens" },
];

export function currentRoute() {
  const [path, search] = (location.hash.slice(1) || "/").split("?");
  const route = ROUTES.find((route) => route.path.test(path));
  return { ...route, id: route?.path.exec(path)?.[1] ?? "", query: new URLSearchParams(search) };
}

/** @param {string} path @param {Record<string, unknown>} query */
export const href = (path, query = {}) => `#${path}${queryString(query)}`;

/** Opens a view, afresh if it is the current one. @param {string} path @param {Record<string, unknown>} query */
export function go(path, query = {}) {
  if (location.hash === href(path, query)) reload();
  else location.hash = href(path, query);
}

export const reload = () => dispatchEvent(new HashChangeEvent("hashchange"));

/** Puts a view's selection in its address, without opening it again. @param {Record<string, unknown>} query */
export function remember(query) {
  history.replaceState(null, "", location.hash.split("?")[0] + queryString(query));
}
