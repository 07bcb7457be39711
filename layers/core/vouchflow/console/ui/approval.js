// A step that waits for a person.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { button, field, toast } from "./actions.js";
import { icon } from "./kit.js";
import { tree } from "./value.js";

/** @param {string} executionId @param {string} stepId @param {Approval} approval */
export function approvalCard(executionId, stepId, { message, data, expiresAt }) {
  const comment = h("textarea", { rows: 1, maxlength: 4000 });
  /** @param {boolean} approved */
  const decide = (approved) => async () => {
    const body = { approved, comment: comment.value.trim() || null };
    await api.post(`/executions/${executionId}/steps/${stepId}/approval`, { body });
    toast(approved ? "Approved" : "Rejected");
  };
  return h(
    "section",
    { class: "card approval warn", "aria-label": `Approval of ${stepId}` },
    h(
      "div",
      "row spread",
      h("h2", "row", icon("pause"), "Waiting for your decision", h("code", "muted", stepId)),
      h("p", "muted small", "Counts as rejected after ", time(expiresAt)),
    ),
    tree(message),
    data !== null &&
      h("div", { class: "value", tabindex: 0, role: "group", "aria-label": "Details" }, tree(data)),
    h(
      "div",
      "filters",
      field(["Comment", h("span", "muted", " (optional)")], comment),
      h("div", "row", button("Approve", decide(true), "primary"), button("Reject", decide(false))),
    ),
  );
}
