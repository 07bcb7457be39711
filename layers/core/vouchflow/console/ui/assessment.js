// What a verification found, kept in three parts: the shape, the tracing, and the truth that was not checked.

import { h } from "../lib/dom.js";
import { number, plural, words } from "../lib/format.js";
import { badge, icon, prose } from "./kit.js";

/** @type {Record<string, {tone: Tone, symbol: import("./kit.js").Icon}>} */
const LOOKS = { passed: { tone: "good", symbol: "check" }, failed: { tone: "bad", symbol: "cross" } };

/** @param {string} title @param {string} outcome @param {string} verdict @param {Child} detail */
function part(title, outcome, verdict, detail) {
  const { tone, symbol } = LOOKS[outcome] ?? { tone: "quiet", symbol: "question" };
  return h("div", `part ${tone}`, h("h2", "", title), h("p", "verdict", icon(symbol), verdict), detail);
}

/** @param {Tally | undefined} tally @param {string} name */
const tallyRow = (tally, name, verb = "traced") =>
  h(
    "div",
    "tally small",
    h("span", "", name),
    tally?.total
      ? [
          h("span", { class: "share", style: { "--share": tally.passed / tally.total } }),
          h("span", "", `${number(tally.passed)} of ${number(tally.total)} ${verb}`),
        ]
      : h("span", "muted", tally ? "none found" : "not checked"),
  );

/** A tracing check can fail with nothing untraced, as when too little is cited. @param {Assessment["tallies"]} tallies @returns {[outcome: string, verdict: string]} */
function tracingVerdict({ citation, quotation, figure, tracing }) {
  if (!tracing) return ["", "Not checked"];
  const kinds = [citation, quotation, figure].filter((tally) => tally !== undefined);
  const total = kinds.reduce((sum, tally) => sum + tally.total, 0);
  const untraced = kinds.reduce((left, tally) => left - tally.passed, total);
  if (untraced) return ["failed", `${number(untraced)} of ${number(total)} not traced`];
  if (tracing.passed < tracing.total)
    return [
      "failed",
      citation?.total === 0 ? "Nothing cited" : `${plural(tracing.total - tracing.passed, "check")} failed`,
    ];
  return total ? ["passed", `${number(total)} of ${number(total)} traced`] : ["", "Nothing to trace"];
}

/** @param {Assessment} assessment */
export function assessmentCard({ structuralConformance: shape, tallies, summary }) {
  return h(
    "section",
    { class: "card", "aria-label": "Assessment" },
    h(
      "div",
      "parts",
      part("Tracing to sources", ...tracingVerdict(tallies), [
        tallyRow(tallies.citation, "Citations"),
        tallyRow(tallies.quotation, "Quotations"),
        tallyRow(tallies.figure, "Figures"),
      ]),
      part("Shape and rules", shape, words(shape), [
        tallyRow(tallies.schema, "Schema", "passed"),
        tallyRow(tallies.criterion, "Other rules", "passed"),
      ]),
      part(
        "Truth",
        "",
        "Not checked",
        h("p", "muted small", "A source can be wrong, or can say something other than what it is cited for."),
      ),
    ),
    h("p", "summary", summary),
  );
}

/** @param {Check["evidence"]} evidence */
function details(evidence) {
  /** @param {string} path @param {Child} text */
  const line = (path, text) => h("p", "muted small", h("code", "", path || "the output"), " ", text);
  if (evidence?.kind === "schema") return evidence.violations.map(({ path, message }) => line(path, message));
  if (evidence?.kind === "value") {
    return evidence.values
      .filter(({ passed }) => !passed)
      .map(({ path, value }) => line(path, value === null ? "is absent" : ["is ", h("code", "", value)]));
  }
  return null;
}

/** @param {Check[]} checks */
export const checkList = (checks) =>
  h(
    "ul",
    "divided",
    checks.map(({ type, path, negated, passed, message, evidence }) =>
      h(
        "li",
        "",
        h(
          "div",
          "row spread",
          h("span", "row", h("strong", "mono", negated ? `not ${type}` : type), h("code", "muted", path)),
          passed ? badge("Passed", "good", "check") : badge("Failed", "bad", "cross"),
        ),
        h("p", "", prose(message)),
        details(evidence),
      ),
    ),
  );
