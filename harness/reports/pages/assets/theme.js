// Light or dark: as the system says, until the reader chooses. It loads first, so nothing flashes.
"use strict";
{
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");

  // Storage throws where the reader blocks it; the choice then lasts for this page only.
  function stored(use) {
    try {
      return use(sessionStorage);
    } catch {
      return null;
    }
  }

  function apply(theme) {
    root.dataset.theme = theme ?? (system.matches ? "dark" : "light");
    const button = document.getElementById("theme");
    if (button) button.textContent = root.dataset.theme === "dark" ? "Light" : "Dark";
    document.dispatchEvent(new Event("themechange"));
  }

  const restore = () => apply(stored((storage) => storage.getItem("theme")));
  restore();
  system.addEventListener("change", restore);
  document.addEventListener("readystatechange", () => {
    restore();
    document.getElementById("theme").addEventListener("click", () => {
      const theme = root.dataset.theme === "dark" ? "light" : "dark";
      stored((storage) => storage.setItem("theme", theme));
      apply(theme);
    });
  }, { once: true });
}
