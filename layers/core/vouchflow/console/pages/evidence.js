// A step's answer, with what was traced and what was not marked in place, and the source beside it.

import { api, readBody } from "../lib/api.js";
import { externalLink, fill, h, set } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { cut, findingsOf } from "../lib/mentions.js";
import { go, href, remember } from "../lib/routes.js";
import { segments } from "../ui/actions.js";
import { assessmentCard, checkList } from "../ui/assessment.js";
import {
  badge,
  card,
  checksBadge,
  icon,
  link,
  linkButton,
  mockBadge,
  notice,
  pageHeader,
  prose,
} from "../ui/kit.js";
import { markedAnswer } from "../ui/marked-answer.js";

const NOT_FOUND = {
  citation: "This address is not among the results that were retrieved.",
  quotation: "These words do not stand in the sources.",
  figure: "No figure in the sources has this value.",
};

/** @param {Match} match @param {Finding} finding @param {string} executionId */
function matched(
  { sourceStep, source, path, start, excerpt, excerptStart, excerptEnd, url, title },
  finding,
  executionId,
) {
  const pieces = cut(excerpt, [{ ...finding, start: excerptStart, end: excerptEnd }]);
  const origin = sourceStep
    ? ["step ", link(href(`/executions/${executionId}`, { step: sourceStep }), sourceStep)]
    : h("code", "", source);
  return [
    (title || url) &&
      h("div", "", title && h("p", "title", title), url && h("p", "small", externalLink(url))),
    // A citation's excerpt is only the address again.
    excerpt !== url &&
      h(
        "blockquote",
        "excerpt",
        start > excerptStart && "… ",
        pieces.map((piece) => (piece.finding ? h("mark", "", piece.text) : piece.text)),
      ),
    h("p", "muted small", "Found in ", origin, path && [", at ", h("code", "", path)]),
  ];
}

/** A row that opens to show its source. @param {Finding} finding @param {string} executionId @param {() => void} choose */
function findingRow(finding, executionId, choose) {
  const { kind, text, match, check } = finding;
  const opener = h(
    "button",
    { type: "button", onclick: choose },
    icon(match ? "check" : "cross"),
    h("span", "clip", text),
    h("span", "small", `${words(kind)}${match ? "" : ", not traced"}`),
  );
  const source = h("div", "source stack tight");
  const element = h("li", match ? "good" : "bad", opener, source);
  /** @param {boolean} isOpen */
  function show(isOpen) {
    set(opener, { "aria-expanded": isOpen });
    fill(
      source,
      isOpen &&
        (match
          ? matched(match, finding, executionId)
          : [h("p", "", NOT_FOUND[kind]), h("p", "muted small", prose(check.message))]),
    );
  }
  return { element, show };
}

/** @param {unknown} output @param {Check[]} checks @param {string} executionId @param {URLSearchParams} query */
function reading(output, checks, executionId, query) {
  const findings = findingsOf(checks);
  const answer = markedAnswer(output, findings, (finding) =>
    choose(finding).scrollIntoView({ block: "nearest" }),
  );
  const rows = findings.map((finding) =>
    findingRow(finding, executionId, () => {
      choose(finding);
      // On a narrow screen the list is under the answer, and scrolling would take it out of sight.
      answer.highlight(finding, matchMedia("(min-width: 1000px)").matches);
    }),
  );

  /** @param {Finding} finding */
  function show(finding) {
    rows.forEach((row, position) => row.show(findings[position] === finding));
    answer.highlight(finding);
  }
  /** @param {Finding} finding */
  function choose(finding) {
    const mark = findings.indexOf(finding);
    remember({ round: query.get("round"), mark });
    show(finding);
    return rows[mark].element;
  }
  if (findings.length) show(findings[Number(query.get("mark"))] ?? findings[0]);

  const legend =
    findings.length > 0 &&
    h("span", "row small", h("span", "mark good", "Traced"), h("span", "mark bad", "Not traced"));
  const sources = rows.length
    ? h(
        "ul",
        "findings",
        rows.map((row) => row.element),
      )
    : h("p", "muted", "No citation, quotation or figure is marked. The checks say what was looked at.");
  return h(
    "div",
    "split",
    h("div", "stack", card("Answer", answer.element, legend), card("Checks", checkList(checks))),
    h("div", "side", card("Sources", sources)),
  );
}

/** @type {Page} */
export default async function evidence({ id, query, signal }) {
  /** @type {Verification} */
  const verification = await api.get(`/verifications/${id}`, { signal });
  const { executionId, stepId, index, rounds } = verification;
  /** @type {[Execution, unknown]} */
  const [execution, output] = await Promise.all([
    api.get(`/executions/${executionId}`, { signal }),
    readBody(
      `/executions/${executionId}/steps/${stepId}/output${index === null ? "" : `?index=${index}`}`,
      signal,
    ),
  ]);

  const names = [...rounds.map((_, earlier) => `Answer ${earlier + 1}`), "Final answer"];
  const position = Number(query.get("round")) - 1;
  const round = rounds[position];
  const checks = round?.checks ?? verification.checks;
  const chooseRound = (/** @type {string} */ name) =>
    go(`/evidence/${id}`, { round: name === names.at(-1) ? null : names.indexOf(name) + 1 });

  return [
    pageHeader(`Evidence for ${stepId}${index === null ? "" : `[${index}]`}`, {
      trail: [
        link("#/executions", "Executions"),
        link(`#/executions/${executionId}`, execution.workflowName),
      ],
      badges: [
        checksBadge(round ? { passed: false } : verification),
        !verification.required && badge("Not required"),
        mockBadge(verification),
      ],
      actions: [
        rounds.length > 0 && segments("Answer", names, names[round ? position : rounds.length], chooseRound),
        linkButton(href(`/executions/${executionId}`, { step: stepId, index }), "Open the step"),
      ],
    }),
    round
      ? notice(
          "warn",
          "This answer failed its checks, so the model was asked again. Its truth was not checked either.",
        )
      : assessmentCard(verification.assessment),
    reading(round ? round.output : output, checks, executionId, query),
  ];
}
