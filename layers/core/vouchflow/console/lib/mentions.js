// Works out which stretch of an output each citation, quotation and figure covers.

const SEGMENT = /\[("(?:[^"\\]|\\.)*"|\d+)\]|([^.[]+)/g;

/** `rows[0]["a b"]` gives `rows`, `0` and `a b`. @param {string} path @returns {string[]} */
export const keysOf = (path) =>
  [...path.matchAll(SEGMENT)].map(([, bracketed, name]) => name ?? String(JSON.parse(bracketed)));

/** @param {Check[]} checks @returns {(Check & {evidence: TraceEvidence})[]} */
export const tracingChecks = (checks) =>
  checks.flatMap((check) =>
    check.evidence && "mentions" in check.evidence ? { ...check, evidence: check.evidence } : [],
  );

/** Every listed mention: the untraced first, then in reading order. @param {Check[]} checks @returns {Finding[]} */
export function findingsOf(checks) {
  const findings = tracingChecks(checks).flatMap((check) =>
    check.evidence.mentions.map((mention) => ({ ...mention, kind: check.evidence.kind })),
  );
  const byPath = new Intl.Collator("en", { numeric: true }).compare;
  return findings.sort(
    (a, b) => Number(!!a.match) - Number(!!b.match) || byPath(a.path, b.path) || a.start - b.start,
  );
}

/**
 * Cuts a text where findings begin and end. Where they overlap, an untraced one shows over a traced one, so
 * that no part of it looks traced, and otherwise the shorter shows. Offsets count code points.
 * @param {string} text @param {Finding[]} findings
 * @returns {{text: string, finding?: Finding}[]}
 */
export function cut(text, findings) {
  const points = Array.from(text);
  /** @type {(Finding | undefined)[]} */
  const covering = new Array(points.length);
  const paintOrder = findings.toSorted(
    (a, b) => Number(!a.match) - Number(!b.match) || b.end - b.start - (a.end - a.start),
  );
  for (const finding of paintOrder) covering.fill(finding, finding.start, finding.end);
  const pieces = [];
  for (let start = 0, end = 1; end <= points.length; end++) {
    if (end < points.length && covering[end] === covering[start]) continue;
    pieces.push({ text: points.slice(start, end).join(""), finding: covering[start] });
    start = end;
  }
  return pieces;
}
