import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { href } from "../lib/routes.js";
import { thumbnail } from "../ui/graph.js";
import { link, pageHeader } from "../ui/kit.js";
import { workflowsLink } from "../ui/workflow.js";

/** @param {string} address @param {string} title @param {string} description @param {Child} picture */
const tile = (address, title, description, picture) =>
  h("li", "card tile linked", picture, h("h2", "", link(address, title)), h("p", "muted small", description));

/** @type {Page} */
export default async function templates({ signal }) {
  /** @type {Starter[]} */
  const starters = await api.get("/starters", { signal });
  const pictures = starters.map(() => h("div", "", thumbnail(null)));

  // One at a time, to spare a small Lambda concurrency. A template is as good without its picture.
  (async () => {
    for (const [position, { text }] of starters.entries()) {
      const draft = await api.post("/workflows/parse", { body: { text }, signal }).catch(() => null);
      if (!draft) return;
      fill(pictures[position], thumbnail(draft.definition));
    }
  })();

  return [
    pageHeader("New workflow", {
      trail: [workflowsLink()],
      note: "Pick a template. You can change all of it before saving.",
    }),
    h(
      "ul",
      "tiles wide",
      starters.map(({ name, title, description }, position) =>
        tile(href("/workflows/draft", { template: name }), title, description, pictures[position]),
      ),
      tile(
        href("/workflows/draft"),
        "Blank",
        "One model step, to build on.",
        thumbnail({ steps: [{ id: "answer" }] }),
      ),
    ),
  ];
}
