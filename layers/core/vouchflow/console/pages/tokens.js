import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { time, words } from "../lib/format.js";
import { button, confirmed, copyButton, field, form, select, toast } from "../ui/actions.js";
import { badge, card, emptyState, notice, pageHeader } from "../ui/kit.js";
import { pagedList } from "../ui/paged-list.js";
import { table } from "../ui/table.js";

/** @param {NewToken} created */
const shownOnce = ({ name, token }) =>
  notice(
    "good",
    h("strong", "", `Token for ${name}`),
    h("output", { class: "secret mono", "aria-label": "New token" }, token),
    h(
      "div",
      "row spread",
      h("p", "small", "Copy it now. It is not shown again."),
      copyButton(() => token, "Copy token"),
    ),
  );

/** @type {Page} */
export default async function tokens({ signal }) {
  const [list, created] = [h("div"), h("div")];

  /** @param {Token} token */
  async function revoke({ id, name }) {
    const consequence =
      "It stops working within a minute. If it is their last token, their schedules stop too.";
    if (!(await confirmed(`Revoke this token of ${name}?`, consequence, "Revoke"))) return;
    await api.delete(`/tokens/${id}`);
    toast("Revoked");
    await showList();
  }

  /** @param {Token[]} items */
  const render = (items) =>
    items.length
      ? h(
          "div",
          "card",
          table(
            {
              Name: ({ name }) => h("strong", "", name),
              Role: ({ role }) => badge(words(role), role === "admin" ? "busy" : "quiet"),
              Created: ({ createdAt }) => time(createdAt),
              "Action#": (token) =>
                token.source === "store"
                  ? button("Revoke", () => revoke(token))
                  : h("span", "muted small", "Set in the settings"),
            },
            items,
          ),
        )
      : emptyState("No tokens", "Make one for each person or program that uses this deployment.");

  async function showList() {
    fill(list, await pagedList("/tokens", { signal }, render));
  }

  const name = h("input", { required: true, autocomplete: "off", maxlength: 64 });
  const role = select(
    [
      ["user", "User"],
      ["admin", "Admin"],
    ],
    "user",
  );
  async function create() {
    fill(
      created,
      shownOnce(await api.post("/tokens", { body: { name: name.value.trim(), role: role.value } })),
    );
    name.value = "";
    await showList();
  }
  const fields = [
    field("Name", name, "Tokens of one name share that user's workflows."),
    field("Role", role, "A user sees only their own records. An admin sees all."),
  ];

  await showList();
  return [
    pageHeader("Tokens"),
    h("div", "split", list, card("New token", [form(fields, "Create token", create), created])),
  ];
}
