import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { go } from "../lib/routes.js";
import { form } from "../ui/actions.js";
import { thumbnail } from "../ui/graph.js";
import { inputForm } from "../ui/input-form.js";
import { card } from "../ui/kit.js";
import { readinessList, readWorkflow, workflowHeader } from "../ui/workflow.js";

/** @type {Page} */
export default async function run({ id, query, signal }) {
  const from = query.get("from");
  /** @type {[Workflow, Validation, Execution | null]} */
  const [workflow, { readiness }, earlier] = await Promise.all([
    readWorkflow(id, signal),
    api.post(`/workflows/${id}/validate`, { body: {}, signal }),
    from ? api.get(`/executions/${encodeURIComponent(from)}`, { signal }) : null,
  ]);
  const { definition } = workflow;
  const input = inputForm(definition.inputSchema, earlier?.input);
  /** @type {Map<string, string>} A second press after a lost answer must not pay for a second execution. */
  const keys = new Map();

  async function start() {
    const body = { input: await input.read() };
    const key = keys.get(JSON.stringify(body)) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
    keys.set(JSON.stringify(body), key);
    const execution = await api.post(`/workflows/${id}/executions`, {
      body,
      headers: { "idempotency-key": key },
    });
    go(`/executions/${execution.id}`);
  }

  return [
    workflowHeader(workflow, "Run"),
    h(
      "div",
      "split",
      card("Input", [
        definition.description && h("p", "muted", definition.description),
        form(input.fields, "Run workflow", start),
      ]),
      card("Readiness", [thumbnail(definition), readinessList(readiness)]),
    ),
  ];
}
