// Shows any JSON value for reading. Long text and long lists are built only as far as they are opened.

import { readBody } from "../lib/api.js";
import { fill, h, isObject } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { button, copyButton, segments } from "./actions.js";

const FIRST_CHARACTERS = 1200;
const MORE_CHARACTERS = 100_000;
const FIRST_ENTRIES = 12;
const MORE_ENTRIES = 100;
const OPEN_DEPTH = 3;
const SHORT_CHARACTERS = 60;

/**
 * @param {HTMLElement} parent @param {number} total @param {[first: number, more: number]} sizes @param {string} unit
 * @param {(from: number, to: number) => (Node | string)[]} part
 */
function inParts(parent, total, [first, more], unit, part) {
  /** @param {number} from @param {number} to */
  const add = (from, to) => {
    parent.append(...part(from, Math.min(to, total)));
    if (to >= total) return;
    const next = button(
      `Show more (${number(total - to)} ${unit} left)`,
      () => {
        next.remove();
        add(to, to + more);
      },
      "subtle more",
    );
    parent.append(next);
  };
  add(0, first);
  return parent;
}

/** @param {string} text */
function longText(text, kind = "text", first = FIRST_CHARACTERS) {
  // A cut between the halves of a surrogate pair would show two broken characters.
  const whole = (/** @type {number} */ at) => (/[\udc00-\udfff]/.test(text.charAt(at)) ? at + 1 : at);
  return inParts(h("div", kind), text.length, [first, MORE_CHARACTERS], "characters", (from, to) => [
    text.slice(whole(from), whole(to)),
  ]);
}

/** Short values stand beside their keys, unless one of their siblings is a long text. @param {Child} key @param {unknown} value @param {Child} content */
export function entry(key, value, content) {
  const isShort =
    typeof value === "string" ? value.length <= SHORT_CHARACTERS : !isObject(value) && !Array.isArray(value);
  return h("div", isShort ? "entry short" : "entry", h("span", "key", key), content);
}

/** @param {unknown} value @returns {HTMLElement} */
export function tree(value, depth = 0) {
  if (typeof value === "string" && value)
    return longText(value, "text", depth ? FIRST_CHARACTERS : 10 * FIRST_CHARACTERS);
  const entries = Array.isArray(value) || isObject(value) ? Object.entries(value) : [];
  if (!entries.length) return h("code", "scalar", JSON.stringify(value ?? null));

  const build = () =>
    inParts(
      h("div", `tree ${Array.isArray(value) ? "list" : ""}`),
      entries.length,
      [FIRST_ENTRIES, MORE_ENTRIES],
      "entries",
      (from, to) => entries.slice(from, to).map(([key, item]) => entry(key, item, tree(item, depth + 1))),
    );
  if (depth < OPEN_DEPTH) return build();
  const folded = h(
    "details",
    "",
    h("summary", "", `${number(entries.length)} ${entries.length === 1 ? "entry" : "entries"}`),
  );
  folded.addEventListener("toggle", () => folded.append(build()), { once: true });
  return folded;
}

/** @param {unknown} value @param {string} label */
function valueView(value, label) {
  const json = () => JSON.stringify(value ?? null, null, 2);
  const body = h("div", { class: "value", tabindex: 0, role: "group", "aria-label": label }, tree(value));
  const show = (/** @type {string} */ form) =>
    fill(body, form === "JSON" ? longText(json(), "text mono", 20_000) : tree(value));
  return h(
    "div",
    "stack tight",
    body,
    h(
      "div",
      "row spread",
      segments(`${label} as`, ["Readable", "JSON"], "Readable", show),
      copyButton(() => (typeof value === "string" ? value : json())),
    ),
  );
}

/** An input or output, or a button that fetches one too large to have come with the reply. @param {string} label @param {unknown} value @param {string | null} url */
export function bodyView(label, value, url) {
  if (!url) return value === null ? h("p", "muted", `No ${label.toLowerCase()}.`) : valueView(value, label);
  const element = h("div", "stack");
  const fetchIt = async () => fill(element, valueView(await readBody(url), label));
  return fill(element, h("p", "muted", `This ${label.toLowerCase()} is large.`), button("Load it", fetchIt));
}
