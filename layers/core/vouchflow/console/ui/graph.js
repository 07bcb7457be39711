// A workflow's graph. Steps are buttons over an SVG of lines, and are updated in place while it runs.

import { fill, h, isObject, refill, set, svg } from "../lib/dom.js";
import { icon, STATUSES } from "./kit.js";
import { layOut } from "./layout.js";

/** @typedef {{id: string, dependsOn: string[], note: string, status?: Status, flag?: false | {tone: Tone, text: string}, progress?: number}} GraphStep */

const WIDE = { width: 168, height: 54, gap: 16, stageGap: 64 };
const ROOMY = { width: 140, height: 52, gap: 14, stageGap: 36 };
const COMPACT = { width: 104, height: 30, gap: 8, stageGap: 22 };
const MINIATURE = { width: 26, height: 14, gap: 7, stageGap: 18 };
const MOST_ROOMY_STEPS = 14;
const MOST_STEPS = 100;

/** The steps that can be drawn, of a definition that may be half written. @param {unknown} definition @returns {GraphStep[]} */
export function stepsOf(definition) {
  const steps = isObject(definition) && Array.isArray(definition.steps) ? definition.steps : [];
  return steps
    .slice(0, MOST_STEPS)
    .filter((step) => typeof step?.id === "string")
    .map((step) => ({
      id: step.id,
      dependsOn: Array.isArray(step.dependsOn) ? step.dependsOn : [],
      note: `${typeof step.capability === "string" ? step.capability : ""}${step.forEach ? " · each" : ""}`,
    }));
}

/** @param {unknown} definition */
export function thumbnail(definition) {
  const { width, height, boxes, lines } = layOut(stepsOf(definition), MINIATURE, 420);
  const [wide, tall] = [Math.max(width + 8, 200), Math.max(height + 8, 64)];
  const viewBox = `${(width - wide) / 2} ${(height - tall) / 2} ${wide} ${tall}`;
  return svg(
    "svg",
    { class: "thumbnail", viewBox, "aria-hidden": true },
    [...lines.keys()].map((d) => svg("path", { d })),
    [...boxes.values()].map((box) => svg("rect", { ...box, rx: 4 })),
  );
}

const arrowhead = () =>
  svg(
    "marker",
    {
      id: "arrow",
      viewBox: "0 0 6 6",
      refX: 6,
      refY: 3,
      markerWidth: 7,
      markerHeight: 7,
      markerUnits: "userSpaceOnUse",
      orient: "auto",
    },
    svg("path", { d: "M0 0l6 3-6 3z" }),
  );

/** @param {(id: string) => void} choose */
export function graph(choose) {
  const drawing = svg("svg", { "aria-hidden": true });
  const canvas = h("div", "canvas");
  const element = h("div", { class: "graph", role: "group", "aria-label": "Graph of the steps" }, canvas);
  /** @type {Map<string, HTMLButtonElement>} */
  const nodes = new Map();
  /** @type {{steps: GraphStep[], chosen: string | null}} */
  let shown = { steps: [], chosen: null };
  let room = 0;

  /** @param {GraphStep} step @param {import("./layout.js").Box} box @param {boolean} isUpstream */
  function drawNode({ id, note, status, flag, progress }, box, isUpstream) {
    const node = nodes.get(id) ?? h("button", { type: "button", onclick: () => choose(id) });
    nodes.set(id, node);
    const tone = flag ? flag.tone : status ? STATUSES[status].tone : "";
    const label = [id, note, status, flag && flag.text].filter(Boolean).join(", ");
    set(node, {
      class: `node ${tone} ${status ?? ""} ${isUpstream ? "upstream" : ""}`,
      title: label,
      "aria-label": label,
      "aria-pressed": id === shown.chosen,
      style: {
        left: `${box.x}px`,
        top: `${box.y}px`,
        width: `${box.width}px`,
        height: `${box.height}px`,
        "--progress": progress ?? 0,
      },
    });
    const symbol = flag ? "alert" : status && STATUSES[status].icon;
    refill(node, [symbol, note], () => [
      symbol && icon(symbol),
      h("strong", "clip", id),
      h("span", "clip", note),
    ]);
    return node;
  }

  function draw() {
    const { steps, chosen } = shown;
    if (!room) return;
    const sizes = steps.length > MOST_ROOMY_STEPS ? COMPACT : layOut(steps, WIDE, room).across ? WIDE : ROOMY;
    const { width, height, boxes, lines, groups } = layOut(steps, sizes, room);
    const size = { width: `${width}px`, height: `${height}px` };
    set(canvas, { class: `canvas ${sizes === COMPACT ? "compact" : ""}`, style: size });
    fill(
      set(drawing, { style: size }),
      arrowhead(),
      groups.map((box) => svg("rect", { ...box, rx: 10 })),
      [...lines].map(([d, { ends, hasArrow }]) =>
        svg("path", {
          d,
          class: ends.has(chosen ?? "") ? "line chosen" : "line",
          "marker-end": hasArrow && "url(#arrow)",
        }),
      ),
    );
    const upstream = steps.find(({ id }) => id === chosen)?.dependsOn ?? [];
    const drawn = [...boxes].flatMap(([id, box]) => {
      const step = steps.find((step) => step.id === id);
      return step ? drawNode(step, box, upstream.includes(id)) : [];
    });
    refill(canvas, [...boxes.keys()], () => [drawing, drawn]);
  }

  new ResizeObserver(([entry]) => {
    if (Math.floor(entry.contentRect.width) === room) return;
    room = Math.floor(entry.contentRect.width);
    // Drawing changes the height, which an observer may not do while it is being told.
    requestAnimationFrame(draw);
  }).observe(element);

  return {
    element,
    /** @param {string} id */
    focus: (id) => nodes.get(id)?.focus(),
    /** @param {GraphStep[]} steps @param {string | null} chosen */
    show(steps, chosen = null) {
      shown = { steps, chosen };
      draw();
    },
  };
}
