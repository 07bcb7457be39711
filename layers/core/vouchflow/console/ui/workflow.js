// What the pages of one workflow share.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { href } from "../lib/routes.js";
import { badge, link, mockBadge, pageHeader, prose } from "./kit.js";

/** @param {string} id @param {AbortSignal} signal @param {number} [version] @returns {Promise<Workflow>} */
export const readWorkflow = (id, signal, version) =>
  api.get(`/workflows/${id}`, { signal, query: { version } });

/** @param {Workflow} workflow @param {unknown} definition @returns {Promise<Workflow>} */
export const replaceWorkflow = ({ id, version }, definition) =>
  api.put(`/workflows/${id}`, { body: definition, headers: { "if-match": `"${version}"` } });

/** @param {unknown} definition @returns {Promise<string>} */
export const asYaml = async (definition) =>
  (await api.post("/workflows/format", { body: { definition } })).text;

export const workflowsLink = () => link("#/workflows", "Workflows");

/** @param {Workflow} workflow @param {string} current @param {Child} [actions] */
export function workflowHeader({ id, name, version }, current, actions) {
  const tabs = {
    Definition: href(`/workflows/${id}`),
    Run: href(`/workflows/${id}/run`),
    Versions: href(`/workflows/${id}/versions`),
    Schedules: href(`/workflows/${id}/schedules`),
    Executions: href("/executions", { workflowId: id }),
  };
  return [
    pageHeader(name, { trail: [workflowsLink()], badges: badge(`Version ${version}`), actions }),
    h(
      "nav",
      { class: "tabs", "aria-label": "Workflow" },
      Object.entries(tabs).map(([title, href]) =>
        h("a", { href, "aria-current": title === current ? "page" : null }, title),
      ),
    ),
  ];
}

/** @param {Readiness[]} readiness */
export function readinessList(readiness) {
  if (!readiness.length) return h("p", "muted", "No step needs a provider yet.");
  return h(
    "ul",
    "divided",
    readiness.map((each) =>
      h(
        "li",
        "",
        h(
          "div",
          "row spread",
          h("code", "", each.capability),
          h(
            "span",
            "row",
            mockBadge(each),
            each.available
              ? badge(each.provider ?? "Ready", "good", "check")
              : badge("Not ready", "warn", "alert"),
          ),
        ),
        !each.available && h("p", "muted small", prose(each.message ?? "")),
      ),
    ),
  );
}
