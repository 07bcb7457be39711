// What this deployment can do now, and what it would take to do the rest.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { button } from "../ui/actions.js";
import { executionTable } from "../ui/execution-table.js";
import { badge, card, emptyState, link, linkButton, mockBadge, pageHeader, prose } from "../ui/kit.js";
import { readPage } from "../ui/paged-list.js";
import { table } from "../ui/table.js";

/** @param {CapabilityOffer} offer */
function capabilityTile(offer) {
  const { name, description, available, allowedForCaller, providers, message } = offer;
  const state = !allowedForCaller
    ? badge("Not allowed for you", "quiet", "stop")
    : available
      ? badge(providers.join(", ") || "Built in", "good", "check")
      : badge("Not set up", "warn", "alert");
  return h(
    "li",
    "card tile",
    h("h3", "mono", name),
    h("p", "muted small", description),
    message && !available && h("p", "small", prose(message)),
    h("div", "row", state, mockBadge(offer)),
  );
}

/** @param {ProviderStatus} provider */
function health({ configured, health }) {
  if (!configured) return badge("Off");
  if (!health || health.status === "healthy") return badge("No recent failures", "good", "check");
  const state =
    health.status === "degraded" ? badge("Degraded", "warn", "alert") : badge("Unhealthy", "bad", "cross");
  return [state, h("p", "muted small", health.lastError?.message)];
}

/** @param {ProbeResult | undefined} result */
function probed(result) {
  if (!result) return "–";
  if (result.status === "ok") return badge(`Answered in ${duration(result.latencyMs)}`, "good", "check");
  return [
    result.status === "failed" && badge("Failed", "bad", "cross"),
    h("p", "muted small", result.message),
  ];
}

/** @param {ProviderStatus[]} providers @param {ProbeResult[]} [probes] */
const providerTable = (providers, probes) =>
  table(
    {
      Provider: (provider) => [
        h("span", "row", h("strong", "", provider.name), mockBadge(provider)),
        h("p", "muted small", provider.model ?? provider.title),
      ],
      Health: health,
      ...(probes && { Probe: ({ name }) => probed(probes.find(({ provider }) => provider === name)) }),
      Offers: ({ capabilities }) => h("span", "muted small", capabilities.join(", ")),
      Needs: (/** @type {ProviderStatus} */ { missing }) =>
        missing.length ? missing.map((name, place) => [place > 0 && " or ", h("code", "", name)]) : "–",
    },
    providers.toSorted((a, b) => Number(b.configured) - Number(a.configured)),
  );

/** @type {Page} */
export default async function overview({ me, signal }) {
  /** @type {[ProviderListing, {items: ExecutionSummary[]}]} */
  const [{ providers, capabilities }, recent] = await Promise.all([
    api.get("/providers", { signal }),
    readPage("/executions", { signal, query: { limit: 5 } }),
  ]);
  const list = h("div", "", providerTable(providers));
  const probe = async () => fill(list, providerTable(providers, await api.post("/providers/health/probe")));
  const ready = capabilities.filter(({ available }) => available).length;

  return [
    pageHeader("Overview", { actions: linkButton("#/workflows/new", "New workflow", "primary") }),
    recent.items.length
      ? card("Latest executions", executionTable(recent.items, me), link("#/executions", "See all"))
      : emptyState(
          "Nothing has run yet",
          "Pick a template, run it, and read the evidence for its answer.",
          linkButton("#/workflows/new", "Start from a template"),
        ),
    h(
      "section",
      "stack",
      h(
        "div",
        "row spread",
        h("h2", "", "Capabilities"),
        h(
          "p",
          "muted small",
          `${ready} of ${capabilities.length} available`,
          ready < capabilities.length && [". Add keys with ", h("code", "", "vouchflow setup")],
        ),
      ),
      h("ul", "tiles wide", capabilities.map(capabilityTile)),
    ),
    card("Providers", list, me.permissions.includes("providers:probe") && button("Probe providers", probe)),
  ];
}
