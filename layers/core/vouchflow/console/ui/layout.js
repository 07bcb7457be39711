// Places a workflow's steps and the lines between them. Pure geometry.

/** @typedef {{id: string, dependsOn: string[]}} Vertex */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */
/** @typedef {{id: string, from: Slot[], isLane: boolean, box: Box, group?: Box}} Slot A step, or a line passing a stage. */
/** @typedef {{width: number, height: number, gap: number, stageGap: number}} Sizes */

const GROUP_PADDING = 10;
const LONGEST_COLUMN = 6;
const SHORTEST_SNAKE = 7;

/**
 * Steps by stage. A dependency that others imply gets no line, and a draft's loops are cut.
 * @param {Vertex[]} steps
 */
function arrange(steps) {
  const byId = new Map(steps.map((step) => [step.id, step]));
  /** @type {Slot[][]} */
  const stages = [];
  /** @type {Map<string, {stage: number, ancestors: Set<string>, slots: Slot[]} | null>} */
  const seen = new Map();
  /** @param {number} stage @param {string} id @param {Slot[]} from */
  const add = (stage, id, from, isLane = false) => {
    const slot = { id, from, isLane, box: { x: 0, y: 0, width: 0, height: 0 } };
    (stages[stage] ??= []).push(slot);
    return slot;
  };
  /** @param {string} id */
  function visit(id) {
    if (seen.has(id) || !byId.has(id)) return;
    seen.set(id, null);
    const named = [...new Set(byId.get(id)?.dependsOn)];
    named.forEach(visit);
    const parents = named.flatMap((name) => seen.get(name) ?? []);
    const implied = new Set(parents.flatMap((parent) => [...parent.ancestors]));
    const stage = Math.max(-1, ...parents.map((parent) => parent.stage)) + 1;
    const from = parents
      .filter(({ slots }) => !implied.has(slots[0].id))
      .map(({ slots, stage: first }) => {
        while (first + slots.length < stage)
          slots.push(add(first + slots.length, slots[0].id, slots.slice(-1), true));
        return slots[stage - first - 1];
      });
    const ancestors = new Set([...implied, ...parents.map(({ slots }) => slots[0].id)]);
    seen.set(id, { stage, ancestors, slots: [add(stage, id, from)] });
  }
  steps.forEach((step) => visit(step.id));

  stages.slice(1).forEach((stage, above) => {
    const pull = (/** @type {Slot} */ { from }) =>
      from.reduce((sum, parent) => sum + stages[above].indexOf(parent), 0) / from.length;
    stage.sort((a, b) => pull(a) - pull(b));
  });
  return stages;
}

/** @param {Slot[][]} stages @param {Sizes} sizes */
function placeAcross(stages, { width, height, gap, stageGap }) {
  const extent = (/** @type {Slot[]} */ slots) =>
    slots.reduce((sum, slot) => sum + (slot.isLane ? 0 : height) + gap, -gap);
  const tallest = Math.max(0, ...stages.map(extent));
  stages.forEach((stage, position) => {
    let y = (tallest - extent(stage)) / 2;
    for (const slot of stage) {
      slot.box = { x: position * (width + stageGap), y, width, height: slot.isLane ? 0 : height };
      y += slot.box.height + gap;
    }
  });
  return { width: stages.length * (width + stageGap) - stageGap, height: tallest };
}

/** A wide stage wraps inside a frame, and a long chain snakes. @param {Slot[][]} stages @param {Sizes} sizes @param {number} room */
function placeDown(stages, { width, height, gap, stageGap }, room) {
  const extent = (/** @type {Slot[]} */ slots) =>
    slots.reduce((sum, slot) => sum + (slot.isLane ? 0 : width) + gap, -gap);
  let y = 0;
  for (let position = 0; position < stages.length; position++) {
    const fork = stages.findIndex((stage, later) => later >= position && stage.length > 1);
    const chain = stages.slice(position, fork < 0 ? undefined : fork).flat();
    const columns = Math.min(chain.length, Math.floor((room + stageGap) / (width + stageGap)));
    if (chain.length >= SHORTEST_SNAKE && columns > 1) {
      const left = (room - columns * (width + stageGap) + stageGap) / 2;
      chain.forEach((slot, place) => {
        const row = Math.floor(place / columns);
        const column = row % 2 ? columns - 1 - (place % columns) : place % columns;
        slot.box = { x: left + column * (width + stageGap), y: y + row * (height + stageGap), width, height };
      });
      y += Math.ceil(chain.length / columns) * (height + stageGap);
      position += chain.length - 1;
      continue;
    }

    const wraps = extent(stages[position]) > room;
    const padding = wraps ? GROUP_PADDING : 0;
    /** @type {Slot[][]} */
    const rows = [[]];
    for (const slot of stages[position]) {
      const row = rows[rows.length - 1];
      if (row.length && extent([...row, slot]) > room - 2 * padding) rows.push([slot]);
      else row.push(slot);
    }
    const widest = Math.max(...rows.map(extent));
    const frame = {
      x: (room - widest) / 2 - padding,
      y,
      width: widest + 2 * padding,
      height: rows.length * (height + gap) - gap + 2 * padding,
    };
    rows.forEach((row, line) => {
      let x = frame.x + padding;
      for (const slot of row) {
        slot.box = { x, y: y + padding + line * (height + gap), width: slot.isLane ? 0 : width, height };
        if (wraps) slot.group = frame;
        x += slot.box.width + gap;
      }
    });
    y += frame.height + stageGap;
  }
  return { width: room, height: y - stageGap };
}

/** @param {Box} a @param {Box} b @param {boolean} across */
function curve(a, b, across) {
  if (across || a.y === b.y) {
    const [start, end] = a.x < b.x ? [a.x + a.width, b.x] : [a.x, b.x + b.width];
    const [from, to, middle] = [a.y + a.height / 2, b.y + b.height / 2, (start + end) / 2];
    return `M${start} ${from}C${middle} ${from} ${middle} ${to} ${end - Math.sign(end - start) * 6} ${to}H${end}`;
  }
  const [from, to, middle] = [a.x + a.width / 2, b.x + b.width / 2, (a.y + a.height + b.y) / 2];
  return `M${from} ${a.y + a.height}C${from} ${middle} ${to} ${middle - 6} ${to} ${b.y - 6}V${b.y}`;
}

/** Left to right if that fits in `room`, else top to bottom. @param {Vertex[]} steps @param {Sizes} sizes @param {number} room */
export function layOut(steps, sizes, room) {
  const stages = arrange(steps);
  const across =
    stages.length * (sizes.width + sizes.stageGap) - sizes.stageGap <= room &&
    stages.every((stage) => stage.length <= LONGEST_COLUMN);
  const size = across ? placeAcross(stages, sizes) : placeDown(stages, sizes, room);
  const slots = stages.flat();

  /** @type {Map<string, {ends: Set<string>, hasArrow: boolean}>} By path, since a frame's steps share their lines. */
  const lines = new Map();
  for (const slot of slots) {
    const { x, y, width, height } = slot.box;
    const through =
      slot.isLane && !slot.group ? (across ? `M${x} ${y}h${width}` : `M${x} ${y}v${height}`) : "";
    for (const parent of slot.from) {
      const path = curve(parent.group ?? parent.box, slot.group ?? slot.box, across) + through;
      const ends = new Set([...(lines.get(path)?.ends ?? []), parent.id, slot.id]);
      lines.set(path, { ends, hasArrow: !through });
    }
  }
  const boxes = new Map(slots.filter((slot) => !slot.isLane).map((slot) => [slot.id, slot.box]));
  return { ...size, across, boxes, lines, groups: [...new Set(slots.flatMap((slot) => slot.group ?? []))] };
}
