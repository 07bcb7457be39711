// One version of a workflow, against the one before it.

import { diff } from "../lib/diff.js";
import { h } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { go } from "../lib/routes.js";
import { button, field, select, toast } from "../ui/actions.js";
import { badge, card } from "../ui/kit.js";
import { asYaml, readWorkflow, replaceWorkflow, workflowHeader } from "../ui/workflow.js";

const TAGS = /** @type {const} */ ({ same: "div", added: "ins", removed: "del" });

/** @type {Page} */
export default async function versions({ id, query, signal }) {
  const current = await readWorkflow(id, signal);
  const number = Number(query.get("version")) || current.version;
  const [chosen, previous] = await Promise.all(
    [number, Math.max(1, number - 1)].map(async (version) => {
      const workflow = await readWorkflow(id, signal, version);
      return { ...workflow, text: await asYaml(workflow.definition) };
    }),
  );
  const lines = diff(previous.text, chosen.text);
  const count = (/** @type {string} */ kind) => lines.filter(({ change }) => change === kind).length;

  const numbers = Array.from({ length: current.version }, (_, older) => current.version - older);
  const picker = select(
    numbers.map((each) => [String(each), each === current.version ? `${each} (current)` : String(each)]),
    String(number),
    { name: "version", onchange: () => go(`/workflows/${id}/versions`, { version: picker.value }) },
  );
  async function restore() {
    const saved = await replaceWorkflow(current, chosen.definition);
    toast(`Restored as version ${saved.version}`);
    go(`/workflows/${id}/versions`);
  }

  return [
    workflowHeader(current, "Versions"),
    h(
      "div",
      "filters",
      field("Version", picker),
      number !== current.version && button("Restore this version", restore),
    ),
    card(
      number > 1 ? `Changes from version ${number - 1}` : "The first version",
      h(
        "div",
        "code diff",
        lines.map(({ change, text }) => h(TAGS[change], "", text)),
      ),
      h(
        "span",
        "row muted small",
        number > 1 && [badge(`${count("added")} added`, "good"), badge(`${count("removed")} removed`, "bad")],
        time(chosen.updatedAt),
      ),
    ),
  ];
}
