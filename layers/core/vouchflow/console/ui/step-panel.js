// One step, or one element of a `forEach` step: its output, input, attempts and cost.

import { api, sleep } from "../lib/api.js";
import { fill, h, refill, set } from "../lib/dom.js";
import { duration, money, number, plural } from "../lib/format.js";
import { button, segments } from "./actions.js";
import { elementGrid } from "./element-grid.js";
import {
  badge,
  checksBadge,
  errorState,
  facts,
  failureNotice,
  hasEnded,
  linkButton,
  loadingState,
  mockBadge,
  notice,
  statusBadge,
} from "./kit.js";
import { bodyView } from "./value.js";

// A read takes at most two requests, so a held arrow key makes 240 of the 600 that a minute allows.
const READ_PAUSE_MS = 500;
const SKIP_REASONS = {
  dependency_failed: "Skipped, because a step that it depends on failed.",
  condition_false: "Skipped, because its condition, or that of the steps before it, did not hold.",
};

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
      elements && index === null ? "Choose an element to see its calls." : "No call was recorded.",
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
  failureNotice(step),
  step.skipReason && notice("quiet", SKIP_REASONS[step.skipReason]),
  facts({
    Provider: step.provider,
    Took: step.durationMs !== null && duration(step.durationMs),
    Attempts: step.attempts || null,
    Cost: (hasEnded(step) || step.attempts > 0) && money(step.costUsd),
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
    set(element, { "aria-busy": true });
    refresh();
  });
  let tab = "Output";
  /** @type {StepDetail | null} */
  let shown = null;
  let [isReading, isStale] = [false, false];

  function showTab() {
    const step = shown;
    if (!step) return;
    const [value, url] =
      tab === "Attempts"
        ? [step.calls.length ? step.calls : null, null]
        : tab === "Input"
          ? [step.input, step.inputUrl]
          : [step.output, step.outputUrl];
    const isAwaited = value === null && !url && !hasEnded(step);
    refill(content, [tab, value, url, isAwaited, step.index], () => {
      if (isAwaited) return h("p", "muted", "This appears when the step ends.");
      return tab === "Attempts" ? callList(step) : bodyView(tab, value, url);
    });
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

  // One read at a time and a pause after it, however quickly the step changes or the arrow keys move.
  async function refresh() {
    isStale = true;
    if (isReading) return;
    isReading = true;
    while (isStale && !signal.aborted) {
      isStale = false;
      await read().catch((error) => refill(content, Date.now(), () => errorState(error, refresh)));
      if (!isStale) set(element, { "aria-busy": null });
      await sleep(READ_PAUSE_MS);
    }
    isReading = false;
  }

  const tabs = segments("Part", ["Output", "Input", "Attempts"], tab, (next) => {
    tab = next;
    showTab();
  });
  const element = h(
    "section",
    { class: "card", "aria-label": "Step", tabindex: -1 },
    h("div", "row spread top", fill(head, h("h2", "", stepId)), button("Close", close, "subtle")),
    elements,
    top,
    tabs,
    content,
  );
  return { element, refresh };
}
