// One step, or one element of a `forEach` step: its output, input, attempts and cost.

import { api, readBody } from "../lib/api.js";
import { fill, h, refill, set } from "../lib/dom.js";
import { duration, money, number, plural } from "../lib/format.js";
import { button, segments } from "./actions.js";
import {
  badge,
  checksBadge,
  errorState,
  facts,
  linkButton,
  loadingState,
  mockBadge,
  notice,
  prose,
  statusBadge,
  STATUSES,
} from "./kit.js";
import { valueView } from "./value.js";

const SKIP_REASONS = {
  dependency_failed: "Skipped, because a step that it depends on failed.",
  condition_false: "Skipped, because its condition, or that of the steps before it, did not hold.",
};

/** A value, or a button that fetches one too large to have come with the reply. @param {string} label @param {unknown} value @param {string | null} url */
export function body(label, value, url) {
  if (!url) return value === null ? h("p", "muted", `No ${label.toLowerCase()}.`) : valueView(value, label);
  const element = h("div", "stack");
  const fetchIt = async () => fill(element, valueView(await readBody(url), label));
  return fill(element, h("p", "muted", `This ${label.toLowerCase()} is large.`), button("Load it", fetchIt));
}

/** @param {Failure | null} error */
export const failureNotice = (error) =>
  error && notice("bad", h("code", "", error.code), h("p", "text", prose(error.message)));

/** @param {Usage | null} usage */
const tokens = (usage) =>
  usage &&
  usage.inputTokens + usage.outputTokens > 0 &&
  `${number(usage.inputTokens)} in, ${number(usage.outputTokens)} out`;

/** @param {StepDetail} step */
function callList({ calls, reused, elements, index }) {
  if (reused) return h("p", "muted", "An earlier result was reused, so no call was made.");
  if (!calls.length)
    return h(
      "p",
      "muted",
      elements && index === null ? "Choose an element to see its calls." : "No provider was called.",
    );
  return h(
    "ol",
    "divided",
    calls.map((call) =>
      h(
        "li",
        "",
        h(
          "div",
          "row spread",
          h(
            "span",
            "row",
            h("strong", "", call.provider),
            h("code", "muted", call.model ?? call.capability),
            mockBadge(call),
          ),
          call.error ? badge(call.error.code, "bad", "cross") : badge("Answered", "good", "check"),
        ),
        h(
          "p",
          "muted small",
          [
            plural(call.attempts, "request"),
            duration(call.latencyMs),
            tokens(call.usage),
            `cost ${money(call.costUsd).toLowerCase()}`,
          ]
            .filter(Boolean)
            .join(" · "),
        ),
        call.error && h("p", "small", call.error.message),
      ),
    ),
  );
}

/** @param {StepDetail} step */
const summary = (step) => [
  failureNotice(step.error),
  step.skipReason && notice("quiet", SKIP_REASONS[step.skipReason]),
  facts({
    Provider: step.provider,
    Took: step.durationMs !== null && duration(step.durationMs),
    Attempts: step.attempts,
    Cost: money(step.costUsd),
    Model: step.model,
    Tokens: tokens(step.usage),
    Repairs: step.repairs || null,
    "Fell back from": step.fallbacks.map(({ provider, error }) => `${provider} (${error.code})`).join(", "),
    After: step.dependsOn.length > 6 ? plural(step.dependsOn.length, "step") : step.dependsOn.join(", "),
  }),
  step.verification &&
    h(
      "div",
      "row",
      step.verificationId
        ? linkButton(`#/evidence/${step.verificationId}`, "Read the evidence")
        : "Choose an element to read its evidence.",
      checksBadge(step.verification),
    ),
];

/** Radio buttons, so that 200 elements are one tab stop and the arrow keys move among them. @param {(index: number | null) => void} choose */
function elementGrid(choose) {
  const grid = h("div", { class: "cells", role: "radiogroup", "aria-label": "Elements" });
  const count = h("p", "muted small");
  const whole = button("Whole step", () => choose(null), "subtle");
  /** @type {HTMLInputElement[]} */
  const cells = [];
  return {
    element: h("div", "stack tight", h("div", "row spread", count, whole), grid),
    /** @param {StepDetail} step @param {number | null} chosen */
    show({ items, elements }, chosen) {
      const byIndex = new Map(items.map((item) => [item.index, item]));
      for (let index = 0; index < (elements?.total ?? 0); index++) {
        cells[index] ??= grid.appendChild(
          h("input", { type: "radio", name: "element", onchange: () => choose(index) }),
        );
        const { status = "pending", verification } = byIndex.get(index) ?? {};
        const isDoubtful = status === "succeeded" && verification?.passed === false;
        const label = `Element ${index}: ${status}${isDoubtful ? ", but its checks failed" : ""}`;
        set(cells[index], {
          class: isDoubtful ? "warn" : `${STATUSES[status].tone} ${status}`,
          title: label,
          "aria-label": label,
        }).checked = index === chosen;
      }
      fill(
        count,
        `${elements?.done} of ${plural(elements?.total ?? 0, "element")} ended`,
        elements?.failed ? `, ${elements.failed} failed` : "",
      );
      whole.hidden = chosen === null;
    },
  };
}

/**
 * @param {string} executionId @param {string} stepId @param {number | null} index
 * @param {{signal: AbortSignal, close: () => void, chosen: (index: number | null) => void}} view
 */
export function stepPanel(executionId, stepId, index, { signal, close, chosen }) {
  const [head, elements, top, content] = [
    h("div", "row"),
    h("div"),
    h("div", "stack"),
    h("div", "", loadingState()),
  ];
  const grid = elementGrid((next) => {
    chosen((index = next));
    refresh();
  });
  let tab = "Output";
  /** @type {StepDetail | null} */
  let shown = null;
  let [isReading, isStale] = [false, false];

  function showTab() {
    const step = shown;
    if (!step) return;
    if (tab === "Attempts") refill(content, [tab, step.calls, step.reused, step.index], () => callList(step));
    else if (tab === "Input")
      refill(content, [tab, step.input, step.inputUrl], () => body(tab, step.input, step.inputUrl));
    else refill(content, [tab, step.output, step.outputUrl], () => body(tab, step.output, step.outputUrl));
  }

  async function read() {
    const path = `/executions/${executionId}/steps/${encodeURIComponent(stepId)}`;
    /** @type {[StepDetail, StepDetail | null]} */
    const [whole, element] = await Promise.all([
      api.get(path, { signal }),
      index === null ? null : api.get(path, { signal, query: { index } }),
    ]);
    if ((element?.index ?? null) !== index) return;
    const step = (shown = element ?? whole);
    refill(elements, Boolean(whole.elements), () => whole.elements && grid.element);
    grid.show(whole, index);
    fill(
      head,
      h("h2", "", index === null ? stepId : `${stepId}[${index}]`),
      h("code", "muted", step.capability),
      statusBadge(step.status),
      step.reused && badge("Reused"),
      mockBadge(step),
    );
    refill(top, { ...step, input: null, output: null, items: null, elements: null }, () => summary(step));
    showTab();
  }

  // One read at a time, however quickly the step changes or the arrow keys move.
  async function refresh() {
    isStale = true;
    if (isReading) return;
    isReading = true;
    while (isStale) {
      isStale = false;
      await read().catch((error) => refill(content, Date.now(), () => errorState(error, refresh)));
    }
    isReading = false;
  }

  const tabs = segments("Part", ["Output", "Input", "Attempts"], tab, (next) => {
    tab = next;
    showTab();
  });
  const element = h(
    "section",
    { class: "card", "aria-label": "Step" },
    h("div", "row spread top", fill(head, h("h2", "", stepId)), button("Close", close, "subtle")),
    elements,
    top,
    tabs,
    content,
  );
  return { element, refresh };
}
