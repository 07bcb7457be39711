// The elements of a `forEach` step, as a square each.

import { fill, h, set } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { button } from "./actions.js";
import { isDoubtful, STATUSES } from "./kit.js";

/** Radio buttons, so that 200 elements are one tab stop and the arrow keys move among them. @param {(index: number | null) => void} choose */
export function elementGrid(choose) {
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
        const item = byIndex.get(index) ?? { status: "pending", verification: null };
        const label = `Element ${index}: ${item.status}${isDoubtful(item) ? ", but its checks failed" : ""}`;
        set(cells[index], {
          class: isDoubtful(item) ? "warn" : `${STATUSES[item.status].tone} ${item.status}`,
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
