// One execution, live: its graph and timeline, what waits for a person, and any step in detail.

import { api } from "../lib/api.js";
import { externalLink, fill, h, refill } from "../lib/dom.js";
import { duration, elapsed, money, shortId, time } from "../lib/format.js";
import { go, href, remember } from "../lib/routes.js";
import { button, confirmed, segments } from "../ui/actions.js";
import { approvalCard } from "../ui/approval.js";
import { graph } from "../ui/graph.js";
import {
  card,
  checksBadge,
  facts,
  failureNotice,
  hasEnded,
  isDoubtful,
  link,
  linkButton,
  mockBadge,
  pageHeader,
  statusBadge,
} from "../ui/kit.js";
import { keepLive } from "../ui/live.js";
import { stepPanel } from "../ui/step-panel.js";
import { timeline } from "../ui/timeline.js";
import { bodyView } from "../ui/value.js";

// At most 120 of the 600 requests that a minute allows. An open step keeps to a pace of its own.
const PAUSE_MS = 500;
const CLOCK_MS = 250;
const TRIGGERS = { api: "", schedule: ", on a schedule", step_functions: ", from Step Functions" };

/** @param {Execution} execution */
function header(execution) {
  const { id, workflowId, workflowName, status, steps } = execution;
  async function cancel() {
    if (
      !(await confirmed(
        "Cancel this execution?",
        "Calls in flight are dropped. You can resume it later without paying again for finished steps.",
        "Cancel execution",
      ))
    )
      return;
    await api.post(`/executions/${id}/cancel`);
  }
  const resume = async () => go(`/executions/${(await api.post(`/executions/${id}/resume`)).id}`);
  return pageHeader(workflowName, {
    trail: [link("#/executions", "Executions"), h("code", { title: id }, shortId(id))],
    badges: h(
      "span",
      { class: "row", role: "status" },
      statusBadge(status),
      steps.some(isDoubtful) && checksBadge({ passed: false }),
      mockBadge(execution),
    ),
    actions: !hasEnded(execution)
      ? button("Cancel", cancel)
      : [
          linkButton(href(`/workflows/${workflowId}/run`, { from: id }), "Run again"),
          button("Resume", resume, status === "succeeded" ? "" : "primary"),
        ],
  });
}

/** @param {Execution} execution @param {Child} clock */
function about(
  {
    workflowId,
    workflowVersion: version,
    owner,
    trigger,
    resumedFrom,
    stateMachineUrl,
    createdAt,
    costUsd,
    steps,
  },
  clock,
) {
  return facts(
    {
      Steps: `${steps.filter(hasEnded).length} of ${steps.length} ended`,
      Time: clock,
      "Estimated cost": money(costUsd),
      Created: time(createdAt),
      By: owner + TRIGGERS[trigger],
      Workflow: link(href(`/workflows/${workflowId}/versions`, { version }), `Version ${version}`),
      "Resumed from": resumedFrom && link(`#/executions/${resumedFrom}`, shortId(resumedFrom)),
      AWS: stateMachineUrl && externalLink(stateMachineUrl, "Step Functions"),
    },
    "strip",
  );
}

/** @param {Step} step */
const asNode = ({ id, dependsOn, status, capability, elements, verification }) => ({
  id,
  dependsOn,
  status,
  flag: isDoubtful({ status, verification }) && {
    tone: /** @type {const} */ ("warn"),
    text: "but its checks failed",
  },
  note: elements ? `${elements.done}/${elements.total} · ${capability}` : capability,
  progress: elements && status === "running" ? elements.done / elements.total : 0,
});

/** Each element of a `forEach` step has evidence of its own. @param {Step[]} checked @param {(step: string) => void} choose */
const evidenceCard = (checked, choose) =>
  checked.length > 0 &&
  card(
    "Evidence",
    h(
      "ul",
      "divided",
      checked.map(({ id, verificationId, verification }) =>
        h(
          "li",
          "",
          h(
            "div",
            "row spread",
            h("span", "row", h("strong", "", id), verification && checksBadge(verification)),
            !verificationId
              ? button("Choose an element", () => choose(id), "subtle")
              : h(
                  "a",
                  { href: `#/evidence/${verificationId}`, "aria-label": `Read the evidence of ${id}` },
                  "Read the evidence",
                ),
          ),
          h("p", "muted small", verification?.summary),
        ),
      ),
    ),
  );

/** The execution's own output and input, shown while no step is chosen. */
function resultPanel() {
  const content = h("div");
  let tab = "Output";
  let render = () => {};
  const tabs = segments("Part", ["Output", "Input"], tab, (next) => {
    tab = next;
    render();
  });
  return {
    element: card(
      "Result",
      [content, h("p", "muted small", "Choose a step to see its input, output, attempts and cost.")],
      tabs,
    ),
    /** @param {Execution} execution */
    show(execution) {
      render = () =>
        refill(content, [tab, !hasEnded(execution)], () =>
          tab === "Input"
            ? bodyView(tab, execution.input, null)
            : !hasEnded(execution)
              ? h("p", "muted", "The output appears here when the execution ends.")
              : bodyView(tab, execution.output, execution.outputUrl),
        );
      render();
    },
  };
}

/** @type {Page} */
export default async function execution({ id, query, signal }) {
  /** @type {Execution} */
  let current = await api.get(`/executions/${id}`, { signal });
  /** @type {{id: string, seen: string, panel: ReturnType<typeof stepPanel>} | null} */
  let chosen = null;
  const [head, strip, error, evidence] = Array.from({ length: 4 }, () => h("div"));
  const [approvals, side, clock] = [h("div", "stack"), h("div", "side"), h("span")];
  const [drawing, lanes, result] = [graph(choose), timeline(choose), resultPanel()];
  /** @type {Map<string, HTMLElement>} Kept, so that a comment being typed outlives other steps' progress. */
  const asked = new Map();

  /** @param {string | null} step @param {number | null} index */
  function open(step, index) {
    const view = {
      signal,
      close: () => choose(null),
      chosen: (/** @type {number | null} */ index) => remember({ step, index }),
    };
    chosen = step ? { id: step, seen: "", panel: stepPanel(id, step, index, view) } : null;
    fill(side, (chosen?.panel ?? result).element);
    show();
  }

  /** The focus follows, or the keyboard would have to pass every other step to reach the details. @param {string | null} step */
  function choose(step) {
    const earlier = chosen?.id;
    remember({ step });
    open(step, null);
    if (!chosen) return drawing.focus(earlier ?? "");
    chosen.panel.element.focus({ preventScroll: true });
    side.querySelector("h2")?.scrollIntoView({ block: "nearest" });
  }

  function tick() {
    fill(clock, duration(elapsed(current)));
    lanes.show(current.steps, chosen?.id ?? null);
  }

  function show() {
    const { steps } = current;
    refill(head, [current.status, steps.some(isDoubtful)], () => header(current));
    refill(strip, [current.costUsd, steps.map(({ status }) => status)], () => about(current, clock));
    refill(error, current.error, () => failureNotice(current));
    drawing.show(steps.map(asNode), chosen?.id);
    result.show(current);
    tick();

    const checked = steps.filter(({ verification }) => verification);
    refill(
      evidence,
      checked.map(({ id, verification }) => [id, verification]),
      () => evidenceCard(checked, choose),
    );
    for (const { id: step, status, approval } of steps) {
      if (status !== "waiting") asked.get(step)?.remove();
      else if (approval && !asked.has(step))
        asked.set(step, approvals.appendChild(approvalCard(id, step, approval)));
    }
    const seen = JSON.stringify({
      ...steps.find((step) => step.id === chosen?.id),
      output: null,
      outputUrl: null,
    });
    if (chosen && chosen.seen !== seen) {
      chosen.seen = seen;
      chosen.panel.refresh();
    }
  }

  async function follow() {
    // An open step reads its own output, so the others' need not come again with every change.
    const query = { wait: 25, after: current.revision, earlyOutputs: false };
    current = await api.get(`/executions/${id}`, { signal, query });
    if (!signal.aborted) show();
    return !hasEnded(current);
  }

  open(query.get("step"), query.get("index") ? Number(query.get("index")) : null);
  if (!hasEnded(current)) {
    const timer = setInterval(
      () => (signal.aborted || hasEnded(current) ? clearInterval(timer) : tick()),
      CLOCK_MS,
    );
  }

  return [
    head,
    !hasEnded(current) && keepLive(signal, PAUSE_MS, follow),
    error,
    approvals,
    h("section", { class: "card", "aria-label": "Progress" }, strip, drawing.element),
    h("div", "split even", h("div", "stack", evidence, card("Timeline", lanes.element)), side),
  ];
}
