// A step's answer, with what was traced and what was not marked in place, and the source beside it.

import { api, readBody } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { findingsOf, tracingChecks } from "../lib/mentions.js";
import { go, href, remember } from "../lib/routes.js";
import { segments } from "../ui/actions.js";
import { assessmentCard, checkList } from "../ui/assessment.js";
import { badge, card, checksBadge, link, linkButton, mockBadge, notice, pageHeader } from "../ui/kit.js";
import { markedAnswer } from "../ui/marked-answer.js";
import { sourceList } from "../ui/source-list.js";

/** @param {Check[]} checks */
function unmarkedNotice(checks) {
  const count = tracingChecks(checks).reduce(
    (sum, { evidence }) => sum + evidence.found - evidence.mentions.length,
    0,
  );
  return (
    count > 0 &&
    notice(
      "warn",
      `There are too many to mark them all. ${number(count)} more are in the counts, but have no mark.`,
    )
  );
}

/** @param {unknown} output @param {Check[]} checks @param {Execution} execution @param {URLSearchParams} query */
function reading(output, checks, execution, query) {
  const findings = findingsOf(checks);
  const isBeside = () => matchMedia("(min-width: 1000px)").matches;
  // On a narrow screen the list is under the answer, and going there would lose the reader's place.
  const sources = sourceList(findings, execution, (finding) => {
    choose(finding);
    if (isBeside()) answer.reveal(finding);
  });
  const answer = markedAnswer(output, findings, (finding) => {
    choose(finding);
    if (isBeside()) return sources.reveal(finding);
    sources.popUp(finding);
    answer.reveal(finding);
  });

  /** @param {Finding} finding */
  function show(finding) {
    sources.open(finding);
    answer.highlight(finding);
  }
  /** @param {Finding} finding */
  function choose(finding) {
    remember({ round: query.get("round"), mark: findings.indexOf(finding) });
    show(finding);
  }

  const linked = query.has("mark") && findings[Number(query.get("mark"))];
  if (findings.length) show(linked || findings[0]);
  // Nothing can be scrolled to until the page has been put in the document.
  if (linked)
    requestAnimationFrame(() =>
      (isBeside() ? [answer, sources] : [answer]).forEach((part) => part.reveal(linked)),
    );

  const legend =
    findings.length > 0 &&
    h("span", "row small", h("span", "mark good", "Traced"), h("span", "mark bad", "Not traced"));
  return h(
    "div",
    "split",
    h(
      "div",
      "stack",
      card("Answer", [unmarkedNotice(checks), answer.element], legend),
      card("Checks", checkList(checks)),
    ),
    h("div", "side", card("Sources", sources.element)),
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
    reading(round ? round.output : output, checks, execution, query),
  ];
}
