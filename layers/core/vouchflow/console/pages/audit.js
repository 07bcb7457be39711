import { h } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { emptyState, link, pageHeader } from "../ui/kit.js";
import { pagedList } from "../ui/paged-list.js";
import { table } from "../ui/table.js";

/** @type {Record<string, string>} By the prefix of a record's id. */
const PAGES = { wf: "workflows", exe: "executions" };

/** @param {AuditEvent} event */
function record({ target, details }) {
  const page = PAGES[target?.split("_")[0] ?? ""];
  const notes = Object.entries(details).map(
    ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return [
    h("code", "", page ? link(`#/${page}/${target}`, target) : (target ?? "–")),
    h("p", "muted small", notes.join(" · ")),
  ];
}

/** @type {Page} */
export default async function audit({ signal }) {
  const list = await pagedList("/audit-events", { signal }, (/** @type {AuditEvent[]} */ events) =>
    events.length
      ? h(
          "div",
          "card",
          table(
            {
              When: ({ at }) => time(at),
              Who: ({ actor }) => actor,
              What: ({ action }) => h("strong", "", action),
              Record: record,
              Request: ({ requestId }) => h("code", "muted", requestId),
            },
            events,
          ),
        )
      : emptyState("Nothing has been recorded yet", "Changes, starts, approvals and refusals appear here."),
  );
  return [
    pageHeader("Audit trail", { note: "Who did what to which record. Events are never changed or removed." }),
    list,
  ];
}
