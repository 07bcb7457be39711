// The small parts that every page is made of.

import { ApiError } from "../lib/api.js";
import { h, svg } from "../lib/dom.js";
import { words } from "../lib/format.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5";
const ICONS = {
  check: "M3 8.5l3.2 3.2L13 4.8",
  cross: "M4 4l8 8M12 4l-8 8",
  spinner: "M8 2.25A5.75 5.75 0 1 1 2.25 8",
  pause: "M5.75 3.5v9M10.25 3.5v9",
  ring: "M8 3.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9",
  skip: "M3.5 4l4 4-4 4M8.5 4l4 4-4 4",
  stop: `${RING}M3.7 12.3l8.6-8.6`,
  clock: `${RING}M8 4.75V8l2.25 1.5`,
  alert: `${RING}M8 5v3.5M8 11h.01`,
  question: `${RING}M6.2 6.4a1.8 1.8 0 1 1 2.7 1.5c-.6.4-.9.6-.9 1.2M8 11.3h.01`,
  grid: "M2.5 2.5h4.25v4.25H2.5zM9.25 2.5h4.25v4.25H9.25zM2.5 9.25h4.25v4.25H2.5zM9.25 9.25h4.25v4.25H9.25z",
  flow: "M2 2.25h5v4H2zM9 9.75h5v4H9zM4.5 6.25v3.5a2 2 0 0 0 2 2H9",
  play: "M4.5 2.75v10.5L13 8z",
  chart: "M3 13.5v-5M8 13.5v-11M13 13.5v-8",
  list: "M5.75 4h8M5.75 8h8M5.75 12h8M2.5 4h.01M2.5 8h.01M2.5 12h.01",
  key: "M5 8a3 3 0 1 0 0 6 3 3 0 0 0 0-6M7.2 8.8l6-6M11 5l2 2",
  plus: "M8 3v10M3 8h10",
};
/** @typedef {keyof typeof ICONS} Icon */

/** @type {Record<Status, {tone: Tone, icon: Icon}>} */
export const STATUSES = {
  pending: { tone: "quiet", icon: "ring" },
  queued: { tone: "quiet", icon: "clock" },
  running: { tone: "busy", icon: "spinner" },
  waiting: { tone: "warn", icon: "pause" },
  succeeded: { tone: "good", icon: "check" },
  failed: { tone: "bad", icon: "cross" },
  skipped: { tone: "quiet", icon: "skip" },
  cancelled: { tone: "quiet", icon: "stop" },
  interrupted: { tone: "warn", icon: "alert" },
};

/** @param {Icon} name */
export const icon = (name) =>
  svg(
    "svg",
    { class: `icon ${name}`, viewBox: "0 0 16 16", "aria-hidden": true },
    svg("path", { d: ICONS[name] }),
  );

/** @param {Child} text @param {Tone} tone @param {Icon} [symbol] */
export const badge = (text, tone = "quiet", symbol) =>
  h("span", `badge ${tone}`, symbol && icon(symbol), text);

/** @param {Status} status */
export const statusBadge = (status) => badge(words(status), STATUSES[status].tone, STATUSES[status].icon);

/** @param {{passed: boolean}} verdict */
export const checksBadge = ({ passed }) =>
  passed ? badge("Checks passed", "good", "check") : badge("Checks failed", "bad", "cross");

/** @param {{status: Status}} work An execution, a step or an element. */
export const hasEnded = ({ status }) => !["pending", "queued", "running", "waiting"].includes(status);

/** It succeeded only because its checks were not required. @param {Pick<Step, "status" | "verification">} step */
export const isDoubtful = ({ status, verification }) =>
  status === "succeeded" && verification?.passed === false;

/** @param {{isMock: boolean}} record */
export const mockBadge = ({ isMock }) =>
  isMock && h("span", { class: "badge mock", title: "Made by the mock provider, not by a real one" }, "MOCK");

/** One of the server's messages, with the `names` in it set as code. @param {string} message */
export const prose = (message) =>
  message.split(/`([\w .[\]*$-]+)`/).map((part, position) => (position % 2 ? h("code", "", part) : part));

/** @param {string} href @param {Child[]} text */
export const link = (href, ...text) => h("a", { href }, text);

/** @param {string} href @param {Child} text */
export const linkButton = (href, text, kind = "") => h("a", { href, class: `button ${kind}` }, text);

/** @param {string} title @param {{trail?: Child[], badges?: Child, note?: Child, actions?: Child}} parts */
export function pageHeader(title, { trail, badges, note, actions } = {}) {
  return h(
    "header",
    "page-header",
    h(
      "div",
      "",
      trail && h("nav", { class: "trail", "aria-label": "Breadcrumb" }, trail),
      h("div", "row", h("h1", "", title), badges),
      note && h("p", "muted", note),
    ),
    actions && h("div", "row", actions),
  );
}

/** @param {string} title @param {Child} content @param {Child} [aside] */
export const card = (title, content, aside) =>
  h("section", "card", h("div", "row spread", h("h2", "", title), aside), content);

/** @param {Record<string, Child>} entries Empty ones are left out. */
export function facts(entries, kind = "") {
  const given = Object.entries(entries).filter(([, value]) => value || value === 0);
  return h(
    "dl",
    `facts ${kind}`,
    given.map(([name, value]) => h("div", "", h("dt", "", name), h("dd", "", value))),
  );
}

/** @param {Tone} tone @param {Child[]} content */
export const notice = (tone, ...content) =>
  h("div", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" }, content);

/** Why it stopped, in the tone of its status: a cancellation is no alarm. @param {{status: Status, error: Failure | null}} work */
export const failureNotice = ({ status, error }) =>
  error &&
  notice(
    status === "cancelled" || status === "interrupted" ? STATUSES[status].tone : "bad",
    h("code", "", error.code),
    h("p", "text", prose(error.message)),
  );

/** @param {string} title @param {Child} advice @param {Child} [action] */
export const emptyState = (title, advice, action) =>
  h("div", "empty", h("p", "title", title), h("p", "", advice), action);

export const loadingState = () =>
  h("div", { class: "skeleton", role: "status", "aria-label": "Loading" }, h("div"), h("div"), h("div"));

/** @param {unknown} error @param {() => void} [retry] */
export function errorState(error, retry) {
  const known = error instanceof ApiError ? error : null;
  return notice(
    "bad",
    h("strong", "", prose(error instanceof Error ? error.message : String(error))),
    known?.problems
      .filter(({ message }) => message !== known.message)
      .map(({ path, message }) => h("p", "", path && [h("code", "", path), " "], prose(message))),
    known?.isTransient && known.requestId && h("p", "small", "Request ", h("code", "", known.requestId)),
    retry &&
      (known?.isTransient ?? true) &&
      h("button", { class: "button", type: "button", onclick: retry }, "Try again"),
  );
}
