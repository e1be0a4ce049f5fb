"use strict";
const words = new Intl.Collator("en", { numeric: true });

function sortBy(table, header) {
  const descending = header.ariaSort === "ascending";
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  header.ariaSort = descending ? "descending" : "ascending";
  const body = table.tBodies[0];
  const keyed = Array.from(body.rows, (row) => {
    const cell = row.cells[header.cellIndex];
    return { row, number: Number(cell.dataset.n), text: cell.textContent };
  });
  keyed.sort((a, b) => {
    const order = a.number - b.number || words.compare(a.text, b.text);
    return descending ? -order : order;
  });
  body.replaceChildren();
  for (const { row } of keyed) body.append(row);
}

function filter(grid) {
  const wanted = grid.querySelector("input").value.toLowerCase().split(/\s+/);
  const rows = Array.from(grid.querySelector("tbody").rows);
  for (const row of rows) {
    const text = Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !wanted.every((word) => text.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  grid.querySelector("output").value = shown < rows.length ? `${shown} of ${rows.length}` : "";
}

document.addEventListener("input", (event) => filter(event.target.closest(".grid")));
document.addEventListener("click", (event) => {
  const header = event.target.closest("th");
  if (header) sortBy(header.closest("table"), header);
  // A link must also lead to a row that a filter hides.
  const link = event.target.closest("a");
  const target = link && document.getElementById(link.hash.slice(1));
  if (target && target.hidden) {
    const grid = target.closest(".grid");
    grid.querySelector("input").value = "";
    filter(grid);
  }
});
