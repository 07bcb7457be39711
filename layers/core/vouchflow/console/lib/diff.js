// Compares two texts line by line.

const MOST_COMPARISONS = 4_000_000;

/** @typedef {{change: "same" | "added" | "removed", text: string}} Line */

/** How many lines two lists share at their start and, after those, at their end. @param {string[]} a @param {string[]} b */
export function sharedEnds(a, b) {
  const shortest = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shortest && a[head] === b[head]) head++;
  while (head + tail < shortest && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return { head, tail };
}

/** @param {Line["change"]} change @param {string[]} texts @returns {Line[]} */
const all = (change, texts) => texts.map((text) => ({ change, text }));

/** Keeps a longest common subsequence. @param {string[]} a @param {string[]} b */
function align(a, b) {
  if (a.length * b.length > MOST_COMPARISONS) return [...all("removed", a), ...all("added", b)];
  const longest = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      longest[i][j] =
        a[i] === b[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  /** @type {Line[]} */
  const lines = [];
  let [i, j] = [0, 0];
  while (i < a.length && j < b.length) {
    const change = a[i] === b[j] ? "same" : longest[i + 1][j] >= longest[i][j + 1] ? "removed" : "added";
    lines.push({ change, text: change === "added" ? b[j] : a[i] });
    if (change !== "added") i++;
    if (change !== "removed") j++;
  }
  return [...lines, ...all("removed", a.slice(i)), ...all("added", b.slice(j))];
}

/** @param {string} before @param {string} after */
export function diff(before, after) {
  const [a, b] = [before, after].map((text) => text.trimEnd().split("\n"));
  const { head, tail } = sharedEnds(a, b);
  return [
    ...all("same", a.slice(0, head)),
    ...align(a.slice(head, a.length - tail), b.slice(head, b.length - tail)),
    ...all("same", a.slice(a.length - tail)),
  ];
}
