import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration, money, number, plural } from "../lib/format.js";
import { go } from "../lib/routes.js";
import { segments } from "../ui/actions.js";
import { columnChart, meter } from "../ui/chart.js";
import { card, mockBadge, pageHeader } from "../ui/kit.js";
import { table } from "../ui/table.js";

/** @type {Record<string, number>} */
const WINDOWS = { "6 hours": 6, "24 hours": 24, "7 days": 168 };
const HOUR = new Intl.DateTimeFormat(undefined, { weekday: "short", hour: "2-digit", minute: "2-digit" });

/** @param {string} title @param {string} value @param {string} note */
const figure = (title, value, note) =>
  h("li", "card figure", h("span", "muted", title), h("strong", "", value), h("span", "muted small", note));

/** @template T @param {T[]} items @param {(item: T) => number} value */
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

/** @param {Metrics} metrics */
function figures({ executions, providers, http, costUsd }) {
  const unpriced = sum(providers, (row) => row.unpricedCalls);
  return h(
    "ul",
    "tiles narrow",
    figure(
      "Estimated cost",
      money(costUsd),
      unpriced ? `leaves out ${plural(unpriced, "unpriced call")}` : "every call priced",
    ),
    figure(
      "Executions started",
      number(executions.started ?? 0),
      `${number(executions.succeeded ?? 0)} succeeded, ${number(executions.failed ?? 0)} failed`,
    ),
    figure(
      "Provider calls",
      number(sum(providers, (row) => row.calls)),
      plural(
        sum(providers, (row) => row.errors),
        "error",
      ),
    ),
    figure(
      "API requests",
      number(http.requests),
      http.latency.p95Ms === null ? "none timed" : `95% within ${duration(http.latency.p95Ms)}`,
    ),
  );
}

/** @param {Metrics} metrics */
function charts({ hours }) {
  const periods = hours.map(({ start }) => HOUR.format(new Date(start)));
  /** @param {string} name @param {Tone | "accent"} tone @param {(hour: Hour) => number | null | undefined} value */
  const series = (name, tone, value) => ({ name, tone, values: hours.map((hour) => value(hour) ?? 0) });
  return h(
    "div",
    "split even",
    card("Cost", columnChart(periods, [series("Cost", "accent", (hour) => hour.costUsd)], money, 0)),
    card(
      "Executions ended",
      columnChart(
        periods,
        [
          series("Succeeded", "good", ({ executions }) => executions.succeeded),
          series("Failed", "bad", ({ executions }) => executions.failed),
          series(
            "Stopped",
            "quiet",
            ({ executions }) => (executions.cancelled ?? 0) + (executions.interrupted ?? 0),
          ),
        ],
        number,
      ),
    ),
    card(
      "Provider latency",
      columnChart(periods, [series("95% within", "accent", (hour) => hour.callLatency.p95Ms)], duration),
    ),
    card(
      "Provider calls and errors",
      columnChart(
        periods,
        [
          series("Answered", "accent", (hour) => hour.calls - hour.callErrors),
          series("Errors", "bad", (hour) => hour.callErrors),
        ],
        number,
      ),
    ),
    card(
      "API latency",
      columnChart(periods, [series("95% within", "accent", (hour) => hour.httpLatency.p95Ms)], duration),
    ),
    card(
      "API requests and errors",
      columnChart(
        periods,
        [
          series("Answered", "accent", (hour) => hour.requests - hour.serverErrors),
          series("Server errors", "bad", (hour) => hour.serverErrors),
        ],
        number,
      ),
    ),
  );
}

/** @param {Metrics} metrics */
function breakdown({ providers, users, costUsd }) {
  const cost = (/** @type {{costUsd: number}} */ row) => meter(money(row.costUsd), row.costUsd / costUsd);
  return [
    card(
      "By provider",
      !providers.length
        ? h("p", "muted", "No provider was called in this period.")
        : table(
            {
              Provider: (row) => h("span", "row", h("strong", "", row.provider), mockBadge(row)),
              Capability: (row) => h("code", "", row.capability),
              "Calls#": (row) => number(row.calls),
              "Errors#": (row) => number(row.errors),
              "95% within#": (row) => duration(row.latency.p95Ms),
              "Tokens#": (row) => number(row.inputTokens + row.outputTokens),
              "Cost#": (row) => [
                row.unpricedCalls < row.calls ? cost(row) : money(null),
                row.unpricedCalls > 0 && h("p", "muted small", `${number(row.unpricedCalls)} unpriced`),
              ],
            },
            providers,
          ),
    ),
    card(
      "By user",
      !users.length
        ? h("p", "muted", "Nobody ran a workflow in this period.")
        : table(
            {
              User: (row) => h("strong", "", row.owner),
              "Executions#": (row) => number(row.executions),
              "Cost#": cost,
            },
            users,
          ),
    ),
  ];
}

/** @type {Page} */
export default async function metrics({ query, signal }) {
  const windowHours = Number(query.get("hours")) || 24;
  /** @type {Metrics} */
  const data = await api.get("/metrics", { signal, query: { windowHours } });
  const chosen = Object.keys(WINDOWS).find((name) => WINDOWS[name] === windowHours) ?? "";
  const actions = segments("Period", Object.keys(WINDOWS), chosen, (name) =>
    go("/metrics", { hours: WINDOWS[name] }),
  );
  return [
    pageHeader("Metrics", { note: "By the hour, across the whole deployment.", actions }),
    figures(data),
    charts(data),
    breakdown(data),
  ];
}
