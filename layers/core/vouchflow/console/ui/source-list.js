// Each citation, quotation and figure of an answer, opening to the source that it matched.

import { externalLink, fill, h, set } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { cut, keysOf } from "../lib/mentions.js";
import { href } from "../lib/routes.js";
import { button } from "./actions.js";
import { icon, link } from "./kit.js";

const OPENING_CHARACTERS = 500;
// An excerpt goes on this far past its match, unless the source ends first.
const CONTEXT_CHARACTERS = 80;
const NOT_FOUND = {
  citation: "This address is not among the results that were retrieved.",
  quotation: "These words do not stand in the sources.",
  figure: "No figure in the sources has this value.",
};

/** The start of what was retrieved from a cited address. @param {Match} match @param {Execution} execution */
function opening({ sourceStep, path }, { steps }) {
  /** @type {any} */
  const output = steps.find(({ id }) => id === sourceStep)?.output;
  const result = keysOf(path)
    .slice(0, -1)
    .reduce((value, key) => value?.[key], output);
  /** @type {string} */
  const text = result?.snippet ?? result?.content ?? result?.description ?? "";
  const start = text.slice(0, OPENING_CHARACTERS).replace(/[\ud800-\udbff]$/, "");
  return start === text ? text : `${start}…`;
}

/** @param {Finding} finding @param {Match} match */
const passage = (finding, { start, excerpt, excerptStart, excerptEnd }) => [
  start > excerptStart && "… ",
  cut(excerpt, [{ ...finding, start: excerptStart, end: excerptEnd }]).map((piece) =>
    piece.finding ? h("mark", "", piece.text) : piece.text,
  ),
  Array.from(excerpt).length - excerptEnd >= CONTEXT_CHARACTERS && "…",
];

/** @param {Finding} finding @param {Execution} execution */
function sourceOf(finding, execution) {
  const { kind, match } = finding;
  if (!match) return h("p", "", NOT_FOUND[kind]);
  const { sourceStep, source, path, url, title } = match;
  const text = kind === "citation" ? opening(match, execution) : passage(finding, match);
  const origin = sourceStep
    ? ["step ", link(href(`/executions/${execution.id}`, { step: sourceStep }), sourceStep)]
    : h("code", "", source);
  return [
    (title || url) &&
      h("div", "", title && h("p", "title", title), url && h("p", "small", externalLink(url))),
    text && h("blockquote", "excerpt", text),
    h("p", "muted small", "Found in ", origin, path && [", at ", h("code", "", path)]),
  ];
}

/** @param {Finding} finding */
const verdict = ({ kind, match }) => `${words(kind)}${match ? "" : ", not traced"}`;

/** @param {Finding[]} findings @param {Execution} execution @param {(finding: Finding) => void} choose */
export function sourceList(findings, execution, choose) {
  const rows = findings.map((finding) => {
    const { kind, text, match } = finding;
    const opener = h(
      "button",
      { type: "button", onclick: () => choose(finding) },
      icon(match ? "check" : "cross"),
      h(
        "span",
        "finding",
        h("bdi", "clip", text),
        kind !== "citation" && match?.title && h("bdi", "clip origin small", match.title),
      ),
      h("span", "small", verdict(finding)),
    );
    const source = h("div", "source stack tight");
    return { finding, opener, source, element: h("li", match ? "good" : "bad", opener, source) };
  });
  const sheet = h("section", {
    class: "sheet",
    popover: "auto",
    "aria-label": "Source",
    tabindex: -1,
    autofocus: true,
  });

  return {
    element: rows.length
      ? [
          h(
            "ul",
            { class: "findings", "aria-live": "polite" },
            rows.map((row) => row.element),
          ),
          sheet,
        ]
      : h("p", "muted", "No citation, quotation or figure is marked. The checks say what was looked at."),
    /** @param {Finding} chosen */
    open(chosen) {
      for (const { finding, opener, source } of rows) {
        set(opener, { "aria-expanded": finding === chosen });
        fill(source, finding === chosen && sourceOf(finding, execution));
      }
    },
    /** @param {Finding} finding */
    reveal: (finding) => rows[findings.indexOf(finding)].element.scrollIntoView({ block: "nearest" }),
    /** Shows one source over the foot of the screen. @param {Finding} finding */
    popUp(finding) {
      const close = button("Close", () => sheet.hidePopover(), "subtle");
      const head = h("div", "row spread", h("strong", "", verdict(finding)), close);
      fill(sheet, h("div", "stack tight", head, sourceOf(finding, execution))).togglePopover(true);
    },
  };
}
