// A plain textarea, so that undo, selection and screen readers work, laid over a coloured copy of its text.

import { sharedEnds } from "../lib/diff.js";
import { h, set } from "../lib/dom.js";

const TOKEN =
  /(?<comment>^\s*#.*)|(?<key>(?<=^[\s-]*|[{,] ?)"?[\w$-]+"?(?=:(?:\s|$)))|(?<reference>\{\{.*?\}\})/g;
const LONGEST_COLOURED_LINE = 2000;

/** @param {string} text */
function colour(text) {
  const parts = [];
  let done = 0;
  for (const match of text.length > LONGEST_COLOURED_LINE ? [] : text.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups ?? {}).find((name) => match.groups?.[name]);
    parts.push(text.slice(done, match.index), h("span", kind, match[0]));
    done = match.index + match[0].length;
  }
  return h("div", "", parts, text.slice(done));
}

/** @param {string} label @param {string} text @param {() => void} changed */
export function codeEditor(label, text, changed) {
  const copy = h("div", { class: "lines", "aria-hidden": true });
  const area = h("textarea", { "aria-label": label, spellcheck: "false", autocapitalize: "off" });
  /** @type {string[]} */
  let lines = [];

  function paint() {
    const next = area.value.split("\n");
    const { head, tail } = sharedEnds(lines, next);
    [...copy.children].slice(head, lines.length - tail).forEach((line) => line.remove());
    const following = copy.children[head] ?? null;
    next.slice(head, next.length - tail).forEach((line) => copy.insertBefore(colour(line), following));
    lines = next;
  }

  /** @param {KeyboardEvent} event */
  function keepIndent(event) {
    if (event.key !== "Enter" || event.isComposing) return;
    const line = area.value.slice(0, area.selectionStart).split("\n").pop() ?? "";
    const indent = (/^ *(- )?/.exec(line)?.[0].length ?? 0) + (/(:|[|>]-?|[{[])$/.test(line) ? 2 : 0);
    event.preventDefault();
    // The only way to insert text that the browser's undo still covers.
    document.execCommand("insertText", false, `\n${" ".repeat(indent)}`);
  }

  /** @param {string} value */
  function write(value) {
    area.value = value;
    paint();
    changed();
  }

  set(area, { oninput: paint, onkeydown: keepIndent }).addEventListener("input", changed);
  area.value = text;
  paint();

  return {
    element: h("div", "code editor", h("div", "", copy, area)),
    read: () => area.value,
    write,
    /** @param {Problem[]} errors @param {Problem[]} warnings */
    mark(errors, warnings) {
      const [bad, warn] = [errors, warnings].map((problems) => new Set(problems.map(({ line }) => line)));
      [...copy.children].forEach((line, above) => {
        line.className = bad.has(above + 1) ? "bad" : warn.has(above + 1) ? "warn" : "";
      });
    },
    /** Lines and columns count from 1, and columns in code points. @param {number} line @param {number} column */
    moveTo(line, column) {
      const before = [
        ...lines.slice(0, line - 1),
        [...(lines[line - 1] ?? "")].slice(0, column - 1).join(""),
      ];
      const offset = before.join("\n").length;
      area.focus({ preventScroll: true });
      area.setSelectionRange(offset, offset);
      copy.children[line - 1]?.scrollIntoView({ block: "center" });
    },
    /** The first line that matches, or 0. @param {(line: string) => boolean} matches */
    findLine: (matches) => lines.findIndex(matches) + 1,
  };
}
