// Keeps a view up to date, within the rate limit and only while its tab can be seen.

import { ApiError, sleep } from "./api.js";

const LONGEST_BACK_OFF_MS = 15_000;

/** @param {AbortSignal} signal */
const whenVisible = (signal) =>
  document.hidden &&
  new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true, signal }));

/**
 * Calls `work` until it gives false, the page is left, or it fails in a way that will not pass.
 * @param {AbortSignal} signal @param {number} pauseMs @param {() => Promise<boolean>} work
 * @param {(error: unknown) => void} report Told of each failure, and given null on recovery.
 */
export async function repeat(signal, pauseMs, work, report) {
  let pause = pauseMs;
  for (let again = true; again;) {
    await sleep(pause);
    await whenVisible(signal);
    if (signal.aborted) return;
    try {
      again = await work();
      pause = pauseMs;
      report(null);
    } catch (error) {
      if (signal.aborted) return;
      report(error);
      if (!(error instanceof ApiError && error.isPassing)) return;
      pause = Math.max(error.retryAfterMs, Math.min(2 * pause, LONGEST_BACK_OFF_MS));
    }
  }
}
