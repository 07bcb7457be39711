// Numbers, money and times as people read them.

import { h } from "./dom.js";

const DOLLARS = { style: /** @type {const} */ ("currency"), currency: "USD" };
const CENTS = new Intl.NumberFormat("en-US", DOLLARS);
const FRACTIONS = new Intl.NumberFormat("en-US", { ...DOLLARS, maximumSignificantDigits: 2 });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} value */
export const number = (value) => value.toLocaleString("en-US");

/** @param {number} count @param {string} noun */
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** An unknown price is never shown as zero. @param {number | null} usd */
export function money(usd) {
  if (usd === null) return "Unknown";
  const cents = CENTS.format(usd);
  const fraction = FRACTIONS.format(usd);
  return usd < 0.1 && fraction.length > cents.length ? fraction : cents;
}

/** @param {number | null} ms */
export function duration(ms) {
  if (ms === null) return "–";
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return hours < 48 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

/** How long it took, or has taken so far. @param {{startedAt: string | null, finishedAt: string | null}} work */
export function elapsed({ startedAt, finishedAt }) {
  if (!startedAt) return null;
  return Math.max(0, (finishedAt ? Date.parse(finishedAt) : Date.now()) - Date.parse(startedAt));
}

/** @param {string | null} at */
export const time = (at) => (at ? h("time", { datetime: at, title: at }, MOMENT.format(new Date(at))) : "–");

/** `dependency_failed` becomes `Dependency failed`. @param {string} name */
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** Ids start with their time, so the end tells two apart. @param {string} id */
export const shortId = (id) => id.slice(-8);
