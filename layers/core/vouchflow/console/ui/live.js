// Keeps a view up to date, within the rate limit and only while its tab can be seen.

import { ApiError, sleep } from "../lib/api.js";
import { h, refill } from "../lib/dom.js";
import { errorState, notice } from "./kit.js";

const LONGEST_BACK_OFF_MS = 15_000;

/** @param {AbortSignal} signal */
const whenVisible = (signal) =>
  document.hidden &&
  new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true, signal }));

/** @param {ApiError} error */
const outOfDate = ({ message }) =>
  notice("warn", h("strong", "", message), h("p", "", "This page may be out of date. It keeps trying."));

/**
 * Calls `update` until it gives false, the page is left, or it fails in a way that will not pass.
 * @param {AbortSignal} signal @param {number} pauseMs @param {() => Promise<boolean>} update
 * @returns {HTMLElement} Says what is wrong for as long as updates fail.
 */
export function keepLive(signal, pauseMs, update) {
  const trouble = h("div");
  async function repeat() {
    let pause = pauseMs;
    for (let again = true; again;) {
      await sleep(pause);
      await whenVisible(signal);
      if (signal.aborted) return;
      try {
        again = await update();
        pause = pauseMs;
        refill(trouble, null, () => null);
      } catch (error) {
        if (!(error instanceof ApiError && error.isTransient))
          return refill(trouble, true, () => errorState(error));
        refill(trouble, error.message, () => outOfDate(error));
        pause = Math.max(error.retryAfterMs, Math.min(2 * pause, LONGEST_BACK_OFF_MS));
      }
    }
  }
  repeat();
  return trouble;
}
