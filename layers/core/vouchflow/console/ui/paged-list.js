// Lists that are read from the API a page at a time.

import { request } from "../lib/api.js";
import { h, refill } from "../lib/dom.js";
import { button } from "./actions.js";

/**
 * A page may be empty before the list's end, so this reads on until it has something.
 * @param {string} path @param {RequestOptions} options @param {string | null} cursor
 * @returns {Promise<{items: any[], cursor: string | null}>}
 */
export async function readPage(path, options, cursor = null) {
  const { data, meta } = await request("GET", path, { ...options, query: { ...options.query, cursor } });
  const next = meta.page?.nextCursor ?? null;
  return data.length || !next ? { items: data, cursor: next } : readPage(path, options, next);
}

/**
 * @template T @param {string} path @param {RequestOptions} options @param {(items: T[]) => Child} render
 * @returns {Promise<HTMLElement & {refresh: () => Promise<boolean>}>} `refresh` stops once more has been shown.
 */
export async function pagedList(path, options, render) {
  let page = await readPage(path, options);
  let isFirstPage = true;
  const list = h("div");
  const more = button("Show more", async () => {
    isFirstPage = false;
    const next = await readPage(path, options, page.cursor);
    show({ items: [...page.items, ...next.items], cursor: next.cursor });
  });
  /** @param {typeof page} next */
  function show(next) {
    page = next;
    refill(list, page.items, () => render(page.items));
    more.hidden = !page.cursor;
  }
  async function refresh() {
    const first = await readPage(path, options);
    if (isFirstPage) show(first);
    return isFirstPage;
  }
  show(page);
  return Object.assign(h("div", "stack", list, more), { refresh });
}
