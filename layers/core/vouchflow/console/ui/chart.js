// Column charts over time, in plain HTML so that their labels keep their size at any width.

import { fill, h } from "../lib/dom.js";

/** @typedef {{name: string, tone: Tone | "accent", values: number[]}} Series */

/** The least of 1, 2, 4, 6, 8 or 10 times a power of ten that reaches `value`, so that its half is round too. @param {number} value */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 4, 6, 8].find((factor) => factor * unit >= value) ?? 10) * unit;
}

/**
 * @param {string[]} periods @param {Series[]} series Stacked, the first at the bottom.
 * @param {(value: number) => string} format @param {number} leastTop Keeps the axis of small counts whole.
 */
export function columnChart(periods, series, format, leastTop = 2) {
  const totals = periods.map((_, at) => series.reduce((sum, { values }) => sum + values[at], 0));
  const peak = Math.max(0, ...totals);
  if (!peak) return h("p", "chart-empty muted", "Nothing in this period.");
  const top = roundUp(Math.max(peak, leastTop));

  const legend = h("div", { class: "row legend small", "aria-live": "polite" });
  let at = totals.findLastIndex(Boolean);
  /** @param {number} next */
  function point(next) {
    columns[at].classList.remove("current");
    at = Math.min(Math.max(next, 0), periods.length - 1);
    columns[at].classList.add("current");
    fill(
      legend,
      h("span", "muted", periods[at]),
      series.map(({ name, tone, values }) =>
        h("span", `swatch ${tone}`, `${name} `, h("strong", "", format(values[at]))),
      ),
    );
  }
  const columns = periods.map((_, place) =>
    h(
      "div",
      { onpointerenter: () => point(place) },
      series.map(
        ({ tone, values }) =>
          values[place] > 0 &&
          h("span", { class: tone, style: { height: `${(100 * values[place]) / top}%` } }),
      ),
    ),
  );
  const onkeydown = (/** @type {KeyboardEvent} */ { key }) =>
    point(at + Number(key === "ArrowRight") - Number(key === "ArrowLeft"));
  const label = `${series.map(({ name }) => name).join(", ")}: at most ${format(peak)}. The arrow keys read each period.`;
  point(at);

  return h(
    "div",
    "chart",
    legend,
    h(
      "div",
      "ticks muted small",
      [top, top / 2, 0].map((value) => h("span", "", format(value))),
    ),
    h("div", { class: "columns", tabindex: 0, role: "img", "aria-label": label, onkeydown }, columns),
    h("div", "periods muted small", h("span", "", periods[0]), h("span", "", periods.at(-1))),
  );
}

/** A value with a bar for its share of the largest. @param {string} text @param {number} share */
export const meter = (text, share) => h("span", { class: "meter", style: { "--share": share || 0 } }, text);
