// An output with its citations, quotations and figures marked where they stand.

import { h, isObject, set } from "../lib/dom.js";
import { cut, keysOf } from "../lib/mentions.js";
import { entry, tree } from "./value.js";

/** @typedef {{finding: Finding, keys: string[]}} Placed */

/** @param {unknown} output @param {Finding[]} findings @param {(finding: Finding) => void} choose */
export function markedAnswer(output, findings, choose) {
  /** @type {{element: HTMLElement, finding: Finding}[]} */
  const marks = [];

  /** A span, since a real button cannot wrap with the text around it. @param {string} text @param {Finding} finding */
  function mark(text, finding) {
    const verdict = `${finding.kind}, ${finding.match ? "traced" : "not traced"}`;
    /** @param {KeyboardEvent} event */
    function onkeydown(event) {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(finding);
    }
    const props = {
      class: `mark ${finding.match ? "good" : "bad"}`,
      role: "button",
      tabindex: 0,
      title: verdict,
    };
    const element = h(
      "span",
      { ...props, "aria-label": `${text}: ${verdict}`, onclick: () => choose(finding), onkeydown },
      text,
    );
    marks.push({ element, finding });
    return element;
  }

  /** @param {string} text @param {Placed[]} placed */
  const marked = (text, placed) =>
    cut(
      text,
      placed.map(({ finding }) => finding),
    ).map((piece) => (piece.finding ? mark(piece.text, piece.finding) : piece.text));

  /** @param {unknown} value @param {Placed[]} placed @param {number} depth @returns {HTMLElement} */
  function render(value, placed, depth) {
    if (!placed.length) return tree(value);
    if (typeof value === "string") return h("div", "text", marked(value, placed));
    // JSON may spell a number otherwise than the server did, so its offsets do not apply.
    if (!Array.isArray(value) && !isObject(value))
      return h("div", "", mark(JSON.stringify(value), placed[0].finding));
    const byKey = Map.groupBy(placed, ({ keys }) => keys[depth]);
    return h(
      "div",
      `tree ${Array.isArray(value) ? "list" : ""}`,
      Object.entries(value).map(([key, item]) => {
        const { inKey = [], inValue = [] } = Object.groupBy(byKey.get(key) ?? [], ({ finding, keys }) =>
          finding.inKey && keys.length === depth + 1 ? "inKey" : "inValue",
        );
        return entry(marked(key, inKey), item, render(item, inValue, depth + 1));
      }),
    );
  }

  const placed = findings.map((finding) => ({ finding, keys: keysOf(finding.path) }));
  // An answer is one part of its output, beside such things as the model's name.
  const parts = new Set(placed.length ? placed.map(({ keys }) => keys[0]) : ["text"]);
  const [part] = parts;
  const isOnePart =
    parts.size === 1 && isObject(output) && part in output && !findings.some(({ inKey }) => inKey);

  return {
    element: h("div", "answer", isOnePart ? render(output[part], placed, 1) : render(output, placed, 0)),
    /** @param {Finding} chosen */
    highlight(chosen) {
      for (const { element, finding } of marks) set(element, { "aria-pressed": finding === chosen });
    },
    /** @param {Finding} chosen */
    reveal: (chosen) =>
      marks.find(({ finding }) => finding === chosen)?.element.scrollIntoView({ block: "nearest" }),
  };
}
