import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { go } from "../lib/routes.js";
import { field, select } from "../ui/actions.js";
import { executionTable } from "../ui/execution-table.js";
import { emptyState, linkButton, pageHeader } from "../ui/kit.js";
import { keepLive } from "../ui/live.js";
import { pagedList, readPage } from "../ui/paged-list.js";

const STATUSES = ["queued", "running", "waiting", "succeeded", "failed", "cancelled", "interrupted"];
const REFRESH_MS = 4000;

/** @type {Page} */
export default async function executions({ query, me, signal }) {
  const filter = { status: query.get("status"), workflowId: query.get("workflowId") };
  const nothing =
    filter.status || filter.workflowId
      ? emptyState(
          "No executions match",
          "Try another status or workflow.",
          linkButton("#/executions", "Clear the filters"),
        )
      : emptyState(
          "No executions yet",
          "Run a workflow, and you can watch it here.",
          linkButton("#/workflows", "Go to workflows"),
        );
  const [list, workflows] = await Promise.all([
    pagedList("/executions", { signal, query: filter }, (/** @type {ExecutionSummary[]} */ items) =>
      items.length ? h("div", "card", executionTable(items, me)) : nothing,
    ),
    readPage("/workflows", { signal, query: { limit: 100 } }),
  ]);

  /** @type {Map<string, string>} */
  const names = new Map(workflows.items.map(({ id, name }) => [id, name]));
  if (filter.workflowId && !names.has(filter.workflowId)) names.set(filter.workflowId, filter.workflowId);
  const onchange = () => go("/executions", { status: status.value, workflowId: workflow.value });
  /** @type {HTMLSelectElement[]} */
  const [status, workflow] = [
    select([["", "Any"], ...new Map(STATUSES.map((each) => [each, words(each)]))], filter.status, {
      name: "status",
      onchange,
    }),
    select([["", "Any"], ...names], filter.workflowId, { name: "workflow", onchange }),
  ];
  const trouble = keepLive(signal, REFRESH_MS, list.refresh);

  return [
    pageHeader("Executions"),
    h("div", "filters", field("Status", status), field("Workflow", workflow)),
    trouble,
    list,
  ];
}
