import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { reload } from "../lib/routes.js";
import { button, confirmed, field, form, select, toast } from "../ui/actions.js";
import { inputForm } from "../ui/input-form.js";
import { badge, card, emptyState, facts, link } from "../ui/kit.js";
import { pagedList } from "../ui/paged-list.js";
import { readWorkflow, workflowHeader } from "../ui/workflow.js";

const PRESETS = new Map([
  ["0 * * * *", "Every hour"],
  ["0 9 * * *", "Every day at 09:00"],
  ["0 9 * * 1-5", "Weekdays at 09:00"],
  ["0 9 * * 1", "Mondays at 09:00"],
  ["0 9 1 * *", "The first of the month at 09:00"],
]);

/** @param {Schedule} schedule @param {object} changes */
const update = ({ id, cron, timezone, input, enabled, webhookUrl }, changes) =>
  api.put(`/schedules/${id}`, { body: { cron, timezone, input, enabled, webhookUrl, ...changes } });

/** @param {string} message */
function done(message) {
  toast(message);
  reload();
}

/** @param {Workflow} workflow @param {Schedule} [schedule] */
function scheduleForm(workflow, schedule) {
  const input = inputForm(workflow.definition.inputSchema, schedule?.input);
  const cron = h("input", { class: "mono", required: true, value: schedule?.cron ?? "0 9 * * *" });
  const preset = select([["", "Custom"], ...PRESETS], cron.value, {
    onchange: () => (cron.value = preset.value || cron.value),
  });
  cron.addEventListener("input", () => (preset.value = PRESETS.has(cron.value) ? cron.value : ""));
  const zone = h("input", {
    required: true,
    list: "zones",
    value: schedule?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
  const webhook = h("input", { type: "url", value: schedule?.webhookUrl });

  async function save() {
    const body = {
      cron: cron.value.trim(),
      timezone: zone.value.trim(),
      input: await input.read(),
      webhookUrl: webhook.value || null,
    };
    await (schedule ? update(schedule, body) : api.post(`/workflows/${workflow.id}/schedules`, { body }));
    done("Schedule saved");
  }
  const fields = [
    field("Repeats", preset),
    field("Cron expression", cron, "Minute, hour, day of the month, month, day of the week."),
    field("Time zone", zone),
    h(
      "datalist",
      { id: "zones" },
      Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })),
    ),
    input.fields,
    field(["Webhook URL", h("span", "muted", " (optional)")], webhook),
  ];
  return card(
    schedule ? "Edit schedule" : "New schedule",
    form(
      fields,
      schedule ? "Save schedule" : "Add schedule",
      save,
      schedule && button("Cancel", reload, "subtle"),
    ),
  );
}

/** @param {Schedule} schedule @param {() => void} edit */
function scheduleCard(schedule, edit) {
  const { id, cron, timezone, enabled, nextRunAt, recentTicks } = schedule;
  async function remove() {
    if (!(await confirmed("Remove this schedule?", "Its past executions stay.", "Remove"))) return;
    await api.delete(`/schedules/${id}`);
    done("Schedule removed");
  }
  const toggle = () =>
    update(schedule, { enabled: !enabled }).then(() => done(enabled ? "Paused" : "Turned on"));
  const ticks = recentTicks.map(({ at, executionId, skipped }) =>
    h(
      "li",
      "row spread small",
      time(at),
      executionId ? link(`#/executions/${executionId}`, "Execution") : `Skipped: ${skipped?.message}`,
    ),
  );
  return card(
    PRESETS.get(cron) ?? "Custom schedule",
    [
      facts({ Cron: h("code", "", cron), "Time zone": timezone, "Next run, your time": time(nextRunAt) }),
      ticks.length > 0 && h("ul", "divided", ticks),
      h(
        "div",
        "row",
        button("Edit", edit),
        button(enabled ? "Pause" : "Turn on", toggle),
        button("Remove", remove, "subtle"),
      ),
    ],
    enabled ? badge("On", "good", "check") : badge("Paused", "quiet", "pause"),
  );
}

/** @type {Page} */
export default async function schedules({ id, signal }) {
  const workflow = await readWorkflow(id, signal);
  const side = h("div", "", scheduleForm(workflow));
  const edit = (/** @type {Schedule} */ schedule) =>
    fill(side, scheduleForm(workflow, schedule)).querySelector("select")?.focus();
  const list = await pagedList(
    "/schedules",
    { signal, query: { workflowId: id } },
    (/** @type {Schedule[]} */ items) =>
      items.length
        ? h(
            "div",
            "stack",
            items.map((schedule) => scheduleCard(schedule, () => edit(schedule))),
          )
        : emptyState(
            "No schedules",
            "Add one, and this workflow runs by itself with the input that you give.",
          ),
  );
  return [workflowHeader(workflow, "Schedules"), h("div", "split", list, side)];
}
