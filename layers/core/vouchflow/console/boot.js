// Loads modules a few at a time, and tries again when throttled. On AWS each file is a Lambda call and a
// new account allows ten at once, while a browser would ask for all of them and never retry a failed import.

const AT_ONCE = 4;
const RETRY_DELAYS_MS = [300, 1000, 3000];

/** The deployment's root: this file is served at `assets/<fingerprint>/`. */
export const ROOT = new URL("../../", import.meta.url);

/** @type {Record<string, string[]>} */
const imports = JSON.parse(document.getElementById("imports")?.textContent ?? "{}");
const cached = new Set(["boot.js"]);

/** @param {string} name */
export const assetUrl = (name) => new URL(name, import.meta.url).href;

/** @param {string} name */
async function fillCache(name) {
  let response = await fetch(assetUrl(name));
  for (const delay of RETRY_DELAYS_MS) {
    if (response.status !== 429 && response.status < 500) break;
    await new Promise((resolve) => setTimeout(resolve, delay));
    response = await fetch(assetUrl(name));
  }
  if (response.status === 404) throw new Error("The console has been updated. Reload the page.");
  if (!response.ok)
    throw new Error(`The console could not be loaded: the server answered ${response.status}.`);
  await response.blob();
  cached.add(name);
}

/** @param {string} name A module's path from this folder. */
export async function load(name) {
  const needed = new Set([name]);
  for (const module of needed) imports[module].forEach((dependency) => needed.add(dependency));
  const queue = [...needed].filter((module) => !cached.has(module)).values();
  const work = async () => {
    for (const module of queue) await fillCache(module);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return import(assetUrl(name));
}

load(document.documentElement.dataset.main ?? "").catch((error) => {
  document.getElementById("boot")?.replaceChildren(error.message);
});
