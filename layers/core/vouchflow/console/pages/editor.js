// Edits a definition, with its problems, readiness and graph kept up as one types.

import { api, ApiError } from "../lib/api.js";
import { fill, h, set } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { go, reload } from "../lib/routes.js";
import { button, confirmed, segments, toast } from "../ui/actions.js";
import { codeEditor } from "../ui/code-editor.js";
import { graph, stepsOf } from "../ui/graph.js";
import { badge, card, errorState, link, pageHeader } from "../ui/kit.js";
import {
  asYaml,
  readinessList,
  readWorkflow,
  replaceWorkflow,
  workflowHeader,
  workflowsLink,
} from "../ui/workflow.js";

const TYPING_PAUSE_MS = 350;
const BLANK = `name: Untitled
inputSchema:
  type: object
  required: [question]
  properties:
    question: {type: string}
steps:
  - id: answer
    capability: llm.generate
    input:
      prompt: "{{input.question}}"
output: "{{steps.answer.output.text}}"
`;

/** @param {string | null} name @param {AbortSignal} signal */
async function templateText(name, signal) {
  if (!name) return BLANK;
  /** @type {Starter[]} */
  const starters = await api.get("/starters", { signal });
  const starter = starters.find((each) => each.name === name);
  if (!starter) throw new ApiError(404, { code: "not_found", message: "There is no such template." });
  return starter.text;
}

/** @param {Validation} validation @param {(line: number, column: number) => void} moveTo */
function problemList({ errors, warnings }, moveTo) {
  /** @param {Tone} tone */
  const item =
    (tone) =>
    (/** @type {Problem} */ { line, column, path, message }) =>
      h(
        "li",
        "",
        h(
          "button",
          { type: "button", class: `problem ${tone}`, onclick: () => moveTo(line ?? 1, column ?? 1) },
          h("span", "row", line && badge(`Line ${line}`, tone), path && h("code", "muted", path)),
          message,
        ),
      );
  return h("ul", "problems", errors.map(item("bad")), warnings.map(item("warn")));
}

/** @param {Validation} validation */
const verdict = ({ errors, warnings }) => [
  errors.length ? badge(plural(errors.length, "error"), "bad", "cross") : badge("Valid", "good", "check"),
  warnings.length > 0 && badge(plural(warnings.length, "warning"), "warn", "alert"),
];

/** @param {Workflow} workflow */
async function remove({ id, name }) {
  if (
    !(await confirmed(
      `Delete ${name}?`,
      "Its versions, executions, evidence and schedules go with it, for good.",
      "Delete",
    ))
  )
    return;
  await api.delete(`/workflows/${id}`);
  toast("Deleted");
  go("/workflows");
}

/** @type {Page} */
export default async function editor({ id, query, me, signal }) {
  const workflow = id ? await readWorkflow(id, signal) : null;
  const original = await (workflow
    ? asYaml(workflow.definition)
    : templateText(query.get("template"), signal));
  // Unsaved text outlives a reload, a look at another page and a revoked token. It keeps the version that it
  // began from, so that it cannot overwrite a newer one unnoticed.
  const draftKey = `vouchflow.draft.${me.name}.${id || query.get("template")}`;
  /** @type {{text: string, version: number}} */
  const kept = JSON.parse(sessionStorage.getItem(draftKey) ?? "null") ?? {
    text: original,
    version: workflow?.version,
  };

  const code = codeEditor("Definition", kept.text, changed);
  const drawing = graph((step) =>
    code.moveTo(code.findLine((line) => line.match(/\bid"?:\s*["']?([\w-]+)/)?.[1] === step) || 1, 1),
  );
  const [state, problems, readiness] = [h("span", { class: "row", role: "status" }), h("div"), h("div")];
  const discard = button(
    "Discard changes",
    async () => {
      if (!(await confirmed("Discard your changes?", "They have not been saved.", "Discard"))) return;
      sessionStorage.removeItem(draftKey);
      reload();
    },
    "subtle",
  );
  let timer = 0;

  function changed() {
    const text = code.read();
    set(discard, { hidden: text === original });
    clearTimeout(timer);
    timer = setTimeout(checkQuietly, TYPING_PAUSE_MS);
    if (text === original) sessionStorage.removeItem(draftKey);
    else sessionStorage.setItem(draftKey, JSON.stringify({ ...kept, text }));
  }

  /** @returns {Promise<Draft>} */
  async function check() {
    const text = code.read();
    /** @type {Draft} */
    const draft = await api.post("/workflows/parse", { body: { text }, signal });
    if (text !== code.read()) return draft;
    const { definition, validation } = draft;
    code.mark(validation.errors, validation.warnings);
    fill(state, verdict(validation));
    fill(
      problems,
      validation.errors.length + validation.warnings.length
        ? problemList(validation, code.moveTo)
        : h("p", "muted", "References, types and criteria all check out."),
    );
    // Text that cannot be read keeps the last picture.
    if (definition === null) return draft;
    fill(readiness, readinessList(validation.readiness));
    const hasProblem = (/** @type {string} */ step) =>
      validation.errors.some(
        ({ path }) => definition.steps[/^steps\[(\d+)]/.exec(path)?.[1] ?? -1]?.id === step,
      );
    drawing.show(
      stepsOf(definition).map((step) => ({
        ...step,
        flag: hasProblem(step.id) && { tone: "bad", text: "has a problem" },
      })),
    );
    return draft;
  }

  async function checkQuietly() {
    await check().catch((error) => {
      fill(state, badge("Not checked"));
      fill(problems, errorState(error, checkQuietly));
    });
  }

  /** @param {string} form */
  async function convert(form) {
    const { definition, validation } = await check();
    if (definition === null)
      throw new Error(`It cannot be converted yet. ${validation.errors[0]?.message ?? ""}`);
    code.write(form === "JSON" ? JSON.stringify(definition, null, 2) : await asYaml(definition));
  }

  /** @param {string} next The tab to open afterwards. */
  async function save(next) {
    if (workflow && code.read() === original)
      return next ? go(`/workflows/${id}${next}`) : toast("Nothing has changed");
    const { definition, validation } = await check();
    const [first] = validation.errors;
    if (first) {
      toast(`Not saved: ${plural(validation.errors.length, "error")} to mend`);
      return code.moveTo(first.line ?? 1, first.column ?? 1);
    }
    /** @type {Workflow} */
    const saved = await (workflow
      ? replaceWorkflow({ ...workflow, version: kept.version }, definition)
      : api.post("/workflows", { body: definition }));
    sessionStorage.removeItem(draftKey);
    toast(`Saved as version ${saved.version}`);
    go(`/workflows/${saved.id}${next}`);
  }

  const saveButton = button("Save", () => save(""));
  const actions = [
    workflow && button("Delete", () => remove(workflow), "subtle"),
    saveButton,
    button("Save and run", () => save("/run"), "primary"),
  ];
  addEventListener(
    "keydown",
    (event) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      saveButton.click();
    },
    { signal },
  );
  set(discard, { hidden: kept.text === original });
  await checkQuietly();

  return [
    workflow
      ? workflowHeader(workflow, "Definition", actions)
      : pageHeader("Draft workflow", { trail: [workflowsLink(), link("#/workflows/new", "New")], actions }),
    h(
      "div",
      "split",
      h(
        "div",
        "stack tight",
        h(
          "div",
          "row spread",
          segments("Format", ["YAML", "JSON"], kept.text.startsWith("{") ? "JSON" : "YAML", convert),
          discard,
        ),
        code.element,
        h("p", "muted small", "The definition is saved as data, without its comments."),
      ),
      h(
        "div",
        "stack",
        card("Checks", problems, state),
        card("Graph", drawing.element),
        card("Readiness", readiness),
      ),
    ),
  ];
}
