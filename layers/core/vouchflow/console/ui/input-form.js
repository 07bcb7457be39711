// The fields for a workflow's input, made from its `inputSchema`.

import { parseJson, upload } from "../lib/api.js";
import { h, isObject, set } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { field, select } from "./actions.js";

/** @typedef {Record<string, any>} Schema */
/** @typedef {{control: HTMLElement, read: () => unknown, hint?: string}} Control `read` gives undefined for no value. */

/** @param {Schema | undefined} schema */
const isFile = (schema) => schema?.format === "file";

/** @param {string} text */
function textArea(text, props = {}) {
  return h("textarea", { rows: 1, ...props }, text);
}

/** @param {unknown[]} options @param {unknown} value @returns {Control} */
function choice(options, value) {
  const label = (/** @type {unknown} */ option) =>
    typeof option === "boolean"
      ? option
        ? "Yes"
        : "No"
      : typeof option === "string"
        ? option
        : JSON.stringify(option);
  /** @type {[string, string][]} */
  const entries = options.map((option) => [JSON.stringify(option), label(option)]);
  const control = select([["", "Choose…"], ...entries], JSON.stringify(value) ?? "");
  return { control, read: () => options[control.selectedIndex - 1] };
}

/** @param {boolean} multiple @param {unknown} value @returns {Control} */
function files(multiple, value) {
  const control = h("input", { type: "file", multiple });
  /** @type {WeakMap<File, string>} So that mending another field does not upload a file again. */
  const uploaded = new WeakMap();
  async function read() {
    const ids = [];
    for (const file of control.files ?? []) {
      uploaded.set(file, uploaded.get(file) ?? (await upload(file)));
      ids.push(uploaded.get(file));
    }
    return !ids.length ? value : multiple ? ids : ids[0];
  }
  return {
    control,
    read,
    hint: value ? "Leave it empty to keep the earlier upload." : "PDF or text, up to 20 MiB.",
  };
}

/** @param {string} name @param {unknown} value @returns {Control} */
function json(name, value) {
  const control = textArea(JSON.stringify(value, null, 2) ?? "", { class: "mono tall", spellcheck: "false" });
  function read() {
    try {
      return control.value.trim() ? parseJson(control.value) : undefined;
    } catch (error) {
      throw new Error(`${name} is not valid JSON. ${/** @type {Error} */ (error).message}`);
    }
  }
  return { control, read, hint: "As JSON." };
}

/** @param {string} name @param {Schema} schema @param {unknown} value @returns {Control} */
function controlFor(name, schema, value) {
  const { type, items } = schema;
  if (Array.isArray(schema.enum)) return choice(schema.enum, value);
  if (type === "boolean") return choice([true, false], value);
  if (isFile(schema) || (type === "array" && isFile(items))) return files(type === "array", value);
  if (type === "number" || type === "integer") {
    const limits = { min: schema.minimum, max: schema.maximum, step: "any" };
    const control = h("input", { type: "number", value: JSON.stringify(value), ...limits });
    const read = () =>
      /^-?[1-9]\d*$/.test(control.value) ? parseJson(control.value) : control.valueAsNumber;
    return { control, read: () => (control.value ? read() : undefined) };
  }
  if (type === "string") {
    const control = textArea(String(value ?? ""), { placeholder: schema.examples?.[0] });
    // Clearing a field that had a value means the empty string, and not the default again.
    return { control, read: () => control.value || (value === undefined ? undefined : "") };
  }
  const list = Array.isArray(value) ? value : [];
  if (type === "array" && items?.type === "string" && list.every((item) => /^\S(.*\S)?$/.test(item))) {
    const control = textArea(list.join("\n"), { class: "tall" });
    const read = () =>
      control.value
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean);
    return { control, read: () => (read().length || value ? read() : undefined), hint: "One on each line." };
  }
  return json(name, value);
}

/** @param {Schema | undefined} schema @param {Record<string, unknown>} given @returns {{fields: Child, read: () => Promise<unknown>}} */
export function inputForm(schema, given = {}) {
  if (!isObject(schema?.properties)) {
    const { control, read } = json("Input", Object.keys(given).length ? given : undefined);
    const hint = "This workflow declares no input fields. If it reads any, give them as a JSON object.";
    return { fields: field("Input", control, hint), read: async () => read() ?? {} };
  }

  const parts = Object.entries(schema.properties).map(([name, declared]) => {
    const property = isObject(declared) ? declared : {};
    const title =
      property.title ?? words(name.replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`));
    const value = Object.hasOwn(given, name) ? given[name] : property.default;
    const { control, read, hint } = controlFor(title, property, value);
    const isNeeded = Boolean(schema.required?.includes(name));
    set(control, { required: isNeeded && value === undefined });
    const label = [title, !isNeeded && h("span", "muted", " (optional)")];
    return {
      name,
      read,
      element: field(label, control, [property.description, hint].filter(Boolean).join(" ")),
    };
  });

  async function read() {
    const input = new Map(Object.entries(given));
    for (const part of parts) input.set(part.name, await part.read());
    return Object.fromEntries(input);
  }
  return { fields: parts.map(({ element }) => element), read };
}
