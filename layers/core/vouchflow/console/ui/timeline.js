// When each step of an execution ran, as bars on one axis.

import { fill, h, refill, set } from "../lib/dom.js";
import { duration, elapsed } from "../lib/format.js";
import { STATUSES } from "./kit.js";

const IDLE_SHARE = 0.25;
const MOST_ROOMY_LANES = 14;

/** @param {Step} step @returns {[number, number] | null} */
function span(step) {
  const start = step.startedAt && Date.parse(step.startedAt);
  return start ? [start, start + (elapsed(step) ?? 0)] : null;
}

/**
 * Maps a time to its share of the axis. A long wait for a person is shortened, or it would squeeze out the work.
 * @param {Step[]} steps
 */
function axisOf(steps) {
  const spans = (/** @type {Step[]} */ some) => some.map(span).filter((each) => each !== null);
  const times = spans(steps).flat();
  const [start, end] = times.length ? [Math.min(...times), Math.max(...times)] : [0, 0];
  const work = spans(steps.filter((step) => step.capability !== "human.approve")).sort((a, b) => a[0] - b[0]);
  /** @type {[number, number][]} */
  const idle = [];
  let reached = start;
  for (const [from, to] of [...work, [end, end]]) {
    if (from > reached) idle.push([reached, from]);
    reached = Math.max(reached, to);
  }
  const busy = Math.max(
    1,
    idle.reduce((left, [from, to]) => left - (to - from), end - start),
  );
  const waits = idle.filter(([from, to]) => to - from > Math.max(2 * busy, 2000));
  const shorten = (/** @type {number} */ time) =>
    waits.reduce((at, [from, to]) => {
      const passed = Math.min(1, Math.max(0, (time - from) / (to - from)));
      return at - passed * (to - from - busy * IDLE_SHARE);
    }, time - start);
  const share = (/** @type {number} */ time) => shorten(time) / (shorten(end) || 1);
  return { share, total: end - start, isShortened: waits.length > 0 };
}

/** @param {(id: string) => void} choose */
export function timeline(choose) {
  const list = h("div", "lanes");
  const scale = h("div", "scale muted small");
  /** @type {Map<string, Record<"row" | "bar" | "took", HTMLElement>>} */
  const lanes = new Map();

  /** @param {string} id */
  function laneOf(id) {
    let lane = lanes.get(id);
    if (!lane) {
      const [bar, took] = [h("span", "bar"), h("span", "took")];
      const row = h(
        "button",
        { type: "button", onclick: () => choose(id) },
        h("span", "clip", id),
        h("span", "track", bar),
        took,
      );
      lanes.set(id, (lane = { row, bar, took }));
      list.append(row);
    }
    return lane;
  }

  return {
    element: h(
      "div",
      { class: "timeline", role: "group", "aria-label": "Timeline of the steps" },
      list,
      scale,
    ),
    /** @param {Step[]} steps @param {string | null} chosen */
    show(steps, chosen) {
      const { share, total, isShortened } = axisOf(steps);
      list.classList.toggle("compact", steps.length > MOST_ROOMY_LANES);
      for (const step of steps) {
        const { row, bar, took } = laneOf(step.id);
        const [from, to] = span(step)?.map(share) ?? [0, 0];
        set(row, {
          class: `lane ${STATUSES[step.status].tone} ${step.status}`,
          "aria-pressed": step.id === chosen,
        });
        const hasRun = step.startedAt !== null && step.status !== "skipped";
        set(bar, { hidden: !hasRun, style: { "--from": from, "--to": to } });
        const text = step.reused
          ? "reused"
          : hasRun
            ? duration(step.durationMs ?? elapsed(step))
            : step.status;
        refill(took, text, () => text);
      }
      fill(
        scale,
        h(
          "div",
          "",
          h("span", "", "0"),
          isShortened && h("span", "clip", "waits shortened"),
          h("span", "", duration(total)),
        ),
      );
    },
  };
}
