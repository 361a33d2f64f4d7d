// Sorting and searching for tables that are complete without them.
"use strict";

/** Text as a search compares it: without case or accents. */
function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

{
  const names = new Intl.Collator(undefined, { numeric: true });

  function sortKey(cell) {
    const value = cell.dataset.value;
    if (value === undefined) return cell.textContent.trim();
    return value === "" ? null : Number(value.replace("inf", "Infinity"));
  }

  function sort(table, rows, header) {
    const reverse = { ascending: "descending", descending: "ascending" };
    const order = reverse[header.ariaSort] ?? header.dataset.first;
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = order;
    const sign = order === "ascending" ? 1 : -1;
    const keyed = rows.map((row) => [sortKey(row.cells[header.cellIndex]), row]);
    keyed.sort(([a], [b]) => {
      // Empty cells come last in either order.
      if (a === null || b === null) return (a === null) - (b === null);
      return sign * (typeof a === "string" ? names.compare(a, b) : (a > b) - (a < b));
    });
    table.tBodies[0].replaceChildren();
    table.tBodies[0].append(...keyed.map(([, row]) => row));
  }

  for (const table of document.querySelectorAll("table:has(th[data-first])")) {
    const rows = [...table.tBodies[0].rows];
    for (const header of table.querySelectorAll("th[data-first]")) {
      const button = Object.assign(document.createElement("button"), { type: "button" });
      button.append(...header.childNodes);
      button.addEventListener("click", () => sort(table, rows, header));
      header.append(button);
    }
  }

  for (const input of document.querySelectorAll("input[data-searches]")) {
    const group = input.dataset.searches;
    const rows = [...document.querySelectorAll(`table[data-search="${group}"] tbody .name`)].map(
      (name) => [folded(name.textContent), name.closest("tr")],
    );
    input.addEventListener("input", () => {
      const wanted = folded(input.value.trim());
      for (const [name, row] of rows) row.hidden = !name.includes(wanted);
      const found = rows.filter(([, row]) => !row.hidden).length;
      document.getElementById(`${group}-found`).value = wanted ? `${found} of ${rows.length}` : "";
    });
  }
}
