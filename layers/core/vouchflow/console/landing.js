// Shows the deployment's live health on the landing page.

import { ROOT } from "./boot.js";

const EVERY_MS = 30_000;

async function probe() {
  if (document.hidden) return;
  for (const badge of document.querySelectorAll("[data-probe]")) {
    const response = await fetch(new URL(`api/v1/${badge.getAttribute("data-probe")}`, ROOT)).catch(
      () => null,
    );
    badge.className = `badge ${response?.ok ? "good" : "bad"}`;
    badge.textContent = response?.ok ? "Up" : response ? "Not ready" : "Unreachable";
  }
}

probe();
setInterval(probe, EVERY_MS);
document.addEventListener("visibilitychange", probe);
