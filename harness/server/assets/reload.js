// Reloads the leaderboard when it has changed, but not under someone who is reading closely.
(() => {
  const CHECK_MS = 3000;
  const QUIET_MS = 15000;
  const shown = new URL(document.currentScript.src).search.slice(1);
  let touched = -Infinity;
  for (const kind of ["pointerdown", "keydown", "wheel"]) {
    addEventListener(kind, () => (touched = performance.now()), { passive: true });
  }

  async function check() {
    const searching = document.querySelector("input[type=search]")?.value;
    if (document.hidden || searching || performance.now() - touched < QUIET_MS) return;
    const response = await fetch("leaderboard.json", { method: "HEAD", cache: "no-store" });
    const version = response.ok && response.headers.get("ETag");
    if (version && !version.includes(shown)) location.reload();
  }
  setInterval(() => check().catch(() => {}), CHECK_MS);
})();
