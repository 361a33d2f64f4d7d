// Reloads the leaderboard when it has changed, but not under someone who is reading closely.
(() => {
  const CHECK_MS = 3000;
  const QUIET_MS = 15000;
  const shown = new URL(document.currentScript.src).search.slice(1);
  let touched = -Infinity;
  for (const kind of ["pointerdown", "keydown", "wheel"]) {
    addEventListener(kind, () => (touched = performance.now()), { passive: true });
  }

  const inUse = () => document.querySelector("input[type=search]")?.value || performance.now() - touched < QUIET_MS;

  async function check() {
    if (document.hidden || inUse()) return;
    const response = await fetch("leaderboard.json", { method: "HEAD", cache: "no-store" });
    const version = response.ok && response.headers.get("ETag");
    // Asked again, since a reload would cancel a click on a link made while we waited.
    if (version && !version.includes(shown) && !inUse()) location.reload();
  }
  setInterval(() => check().catch(() => {}), CHECK_MS);
})();
