import { h } from "../lib/dom.js";
import { plural, time } from "../lib/format.js";
import { thumbnail } from "../ui/graph.js";
import { emptyState, link, linkButton, pageHeader } from "../ui/kit.js";
import { pagedList } from "../ui/paged-list.js";

/** @param {Workflow} workflow @param {Me} me */
function tile({ id, name, version, owner, definition, updatedAt }, me) {
  const about = [
    plural(definition.steps.length, "step"),
    `version ${version}`,
    ...(owner === me.name ? [] : [owner]),
  ];
  return h(
    "li",
    "card tile linked",
    thumbnail(definition),
    h("h2", "", link(`#/workflows/${id}`, name)),
    definition.description && h("p", "muted small clamp", definition.description),
    h(
      "div",
      "row spread",
      h("p", "muted small", about.join(" · "), h("br"), time(updatedAt)),
      h("a", { class: "button", href: `#/workflows/${id}/run`, "aria-label": `Run ${name}` }, "Run"),
    ),
  );
}

/** @type {Page} */
export default async function workflows({ me, signal }) {
  const list = await pagedList("/workflows", { signal }, (/** @type {Workflow[]} */ items) =>
    items.length
      ? h(
          "ul",
          "tiles wide",
          items.map((workflow) => tile(workflow, me)),
        )
      : emptyState(
          "No workflows yet",
          ["Start from a template, or send your own files with ", h("code", "", "vouchflow push"), "."],
          linkButton("#/workflows/new", "Start from a template"),
        ),
  );
  return [
    pageHeader("Workflows", { actions: linkButton("#/workflows/new", "New workflow", "primary") }),
    list,
  ];
}
