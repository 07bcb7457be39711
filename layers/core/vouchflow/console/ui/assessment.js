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

/** @param {Assessment} assessment */
export function assessmentCard({ structuralConformance: shape, tallies, summary }) {
  const kinds = [tallies.citation, tallies.quotation, tallies.figure].filter((tally) => tally !== undefined);
  const total = kinds.reduce((sum, tally) => sum + tally.total, 0);
  const untraced = kinds.reduce((left, tally) => left - tally.passed, total);
  const hasFailed = untraced > 0 || (tallies.tracing?.passed ?? 0) < (tallies.tracing?.total ?? 0);
  const tracing = untraced
    ? `${number(untraced)} of ${number(total)} not traced`
    : total
      ? `${number(total)} of ${number(total)} traced`
      : tallies.tracing
        ? "Nothing to trace"
        : "Not checked";

  return h(
    "section",
    { class: "card", "aria-label": "Assessment" },
    h(
      "div",
      "parts",
      part("Tracing to sources", hasFailed ? "failed" : total ? "passed" : "", tracing, [
        tallyRow(tallies.citation, "Citations"),
        tallyRow(tallies.quotation, "Quotations"),
        tallyRow(tallies.figure, "Figures"),
      ]),
      part("Declared shape", shape, words(shape), [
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
  if (!evidence) return null;
  if (evidence.kind === "schema") return evidence.violations.map(({ path, message }) => line(path, message));
  if (evidence.kind === "value") {
    return evidence.values
      .filter(({ passed }) => !passed)
      .map(({ path, value }) => line(path, value === null ? "is absent" : ["is ", h("code", "", value)]));
  }
  const unlisted = evidence.found - evidence.mentions.length;
  return (
    unlisted > 0 &&
    h("p", "muted small", `${plural(unlisted, `more ${evidence.kind}`)} counted, but not marked.`)
  );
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
