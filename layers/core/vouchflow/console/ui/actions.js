// Controls that do something: they show that they are busy, ignore a second press, and report a failure.

import { fill, h, set } from "../lib/dom.js";
import { errorState } from "./kit.js";

const TOAST_MS = 4000;

/** @param {string} message */
export function toast(message) {
  const element = h("div", "toast", message);
  document.querySelector(".toasts")?.append(element);
  setTimeout(() => element.remove(), TOAST_MS);
}

/** @param {HTMLElement} control @param {() => unknown} work @param {(error: unknown) => void} report */
async function whileBusy(control, work, report) {
  if (control.hasAttribute("aria-busy")) return;
  set(control, { "aria-busy": true });
  try {
    await work();
  } catch (error) {
    report(error);
  } finally {
    set(control, { "aria-busy": null });
  }
}

/** @param {string} title @param {Child} content @param {Child} buttons @returns {Promise<string>} The button's value. */
function dialog(title, content, buttons) {
  const element = h(
    "dialog",
    { "aria-label": title },
    h(
      "form",
      { method: "dialog", class: "stack" },
      h("h2", "", title),
      content,
      h("div", "row end", buttons),
    ),
  );
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      element.remove();
      resolve(element.returnValue);
    });
  });
}

/** @param {string} question @param {string} consequence @param {string} verb */
export async function confirmed(question, consequence, verb) {
  const buttons = [
    h("button", "button", "Go back"),
    h("button", { class: "button danger", value: "yes" }, verb),
  ];
  return (await dialog(question, h("p", "muted", consequence), buttons)) === "yes";
}

/** @param {Child} text @param {() => unknown} work */
export function button(text, work, kind = "") {
  const element = h("button", { type: "button", class: `button ${kind}` }, text);
  const report = (/** @type {unknown} */ error) =>
    element.isConnected && dialog("That did not work", errorState(error), h("button", "button", "Close"));
  return set(element, { onclick: () => whileBusy(element, work, report) });
}

/** @param {Child} fields @param {Child} verb @param {() => unknown} submit @param {Child} [otherActions] */
export function form(fields, verb, submit, otherActions) {
  const problem = h("div");
  const send = h("button", "button primary", verb);
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    fill(problem);
    whileBusy(send, submit, (error) => fill(problem, errorState(error)));
  };
  return h("form", { class: "stack", onsubmit }, fields, problem, h("div", "row", send, otherActions));
}

let fields = 0;

/** @param {Child} label @param {HTMLElement} control @param {Child} [hint] */
export function field(label, control, hint) {
  const id = `field-${++fields}`;
  return h(
    "div",
    "field",
    h("label", { for: id }, label),
    set(control, { id, "aria-describedby": hint ? `${id}-hint` : null }),
    hint && h("p", { id: `${id}-hint`, class: "muted small" }, hint),
  );
}

/** @param {[value: string, text: string][]} options @param {string | null} chosen @param {Props} props */
export const select = (options, chosen, props = {}) =>
  h(
    "select",
    props,
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

/**
 * Buttons of which one is pressed. If `choose` fails, the earlier one stays so.
 * @param {string} label @param {string[]} options @param {string} chosen @param {(option: string) => unknown} choose
 */
export function segments(label, options, chosen, choose) {
  const press = (/** @type {string} */ option) =>
    buttons.forEach((each, position) => set(each, { "aria-pressed": options[position] === option }));
  const buttons = options.map((option) =>
    button(option, async () => {
      await choose(option);
      press(option);
    }),
  );
  press(chosen);
  return h("div", { class: "segments", role: "group", "aria-label": label }, buttons);
}

/** @param {() => string} text */
export const copyButton = (text, label = "Copy") =>
  button(label, () => navigator.clipboard.writeText(text()).then(() => toast("Copied")), "subtle");
