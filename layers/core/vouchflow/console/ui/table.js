// A table, which becomes a list of labelled values on a narrow screen.

import { h } from "../lib/dom.js";

/** @template T @typedef {Record<string, (item: T) => Child>} Columns A title that ends in `#` holds numbers. */

/** @param {string} title */
const heading = (title) => ({ text: title.replace(/#$/, ""), class: title.endsWith("#") ? "number" : null });

/** @template T @param {Columns<T>} columns @param {T} item */
function row(columns, item) {
  return h(
    "tr",
    "",
    Object.entries(columns).map(([title, cell]) =>
      h("td", { class: heading(title).class, "data-label": heading(title).text }, h("div", "", cell(item))),
    ),
  );
}

/** @template T @param {Columns<T>} columns @param {T[]} items */
export function table(columns, items) {
  const titles = Object.keys(columns).map(heading);
  return h(
    "div",
    "table",
    h(
      "table",
      "",
      h(
        "thead",
        "",
        h(
          "tr",
          "",
          titles.map((title) => h("th", { scope: "col", class: title.class }, title.text)),
        ),
      ),
      h(
        "tbody",
        "",
        items.map((item) => row(columns, item)),
      ),
    ),
  );
}
