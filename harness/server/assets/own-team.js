// Keeps a team's page current without touching the file that it has chosen.
const BUSY_MS = 700;
const IDLE_MS = 20000;

document.getElementById("address").textContent = new URL(".", location).href;

const file = document.querySelector("input[type=file]");
file.addEventListener("change", () => {
  const limit = Number(file.dataset.limit);
  const megabytes = Number((limit / 2 ** 20).toPrecision(3));
  const tooLarge = file.files[0]?.size > limit;
  file.setCustomValidity(tooLarge ? `This file is over the limit of ${megabytes} MB.` : "");
  if (tooLarge) file.reportValidity();
});

async function update() {
  const response = await fetch("team");
  if (!response.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!fresh.querySelector("[data-live]")) return location.assign("team");
  for (const part of document.querySelectorAll("[data-live]")) {
    const replacement = fresh.getElementById(part.id);
    if (!part.isEqualNode(replacement)) part.replaceWith(replacement);
  }
}

function schedule(pause) {
  const waiting = document.querySelector("[data-waiting]");
  setTimeout(async () => {
    // A server that is restarting is simply asked again.
    if (!document.hidden) await update().catch(() => {});
    schedule(Math.min(pause * 1.3, 5000));
  }, waiting ? pause : IDLE_MS);
}
schedule(BUSY_MS);
