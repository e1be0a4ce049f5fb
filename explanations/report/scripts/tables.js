// Bokeh's DataTable draws only the rows in sight. Their order follows the page's state.

const ROW_HEIGHT = 24;
const HEADER_HEIGHT = 28;
const CHARACTER_WIDTH = 7.6;
const LEAST_TABLE_WIDTH = 720;
const LONGEST_CELL = 90;
const WORDS = new Intl.Collator("en", { numeric: true });
const TABLE_STYLE = `
  :host { font: 13px system-ui, sans-serif; }
  .slick-header-columns, .slick-header-column.ui-state-default { background: #f0f2f5; }
  button { width: 100%; padding: 0; border: 0; background: none;
    font: 600 13px system-ui, sans-serif; text-align: left; cursor: pointer; }
  button[aria-sort=ascending]::after { content: " \\25b2"; font-size: 9px; }
  button[aria-sort=descending]::after { content: " \\25bc"; font-size: 9px; }
  .slick-row { cursor: pointer; }
  .slick-cell { line-height: 20px; }
  .slick-cell.selected { background: #fff3a8; }
  .slick-cell.active { border-color: transparent; }
  .slick-column-name { display: block; float: none; width: 100%; }
  .number, .size, .place { text-align: right; font-variant-numeric: tabular-nums; }
  a { color: #1a5fb4; text-decoration: none; }
  code { font: 12px ui-monospace, Menlo, Consolas, monospace; }`;

class GridColumn extends Bokeh.Tables.TableColumn {
  toColumn() {
    return { ...super.toColumn(), ...this.overrides };
  }
}

function cellOf(given, kind) {
  const [text, number = null, line = ""] = typeof given === "string" ? [given] : given;
  const isDynamic = kind === "size" && text !== "" && number === null;
  return { text, line, number: isDynamic ? Infinity : (number ?? -Infinity) };
}

function rowsOf({ columns, rows, lines }) {
  return rows.map((given, at) => {
    const cells = given.map((cell, column) => cellOf(cell, columns[column].kind));
    const isSize = (column) => columns[column].kind === "size";
    // The digits of "4 KiB" are no number that one would look for.
    const words = cells.map(({ text, number }, column) => {
      if (isSize(column)) return number === Infinity ? text : "";
      return columns[column].kind === "number" ? text.replaceAll(",", "") : text;
    });
    const sizes = cells.filter((cell, column) => isSize(column) && cell.text);
    return { at, cells, line: lines[at], text: words.join(" "), sizes: sizes.map((it) => it.number) };
  });
}

class Table {
  // `rowsInSight` is the most that it grows to. With `opens`, the first row is shown in full.
  constructor(id, data, go, { rowsInSight, opens = false }) {
    Object.assign(this, { id, go, rowsInSight, opens, columns: data.columns });
    this.leftOut = data.leftOut;
    this.rows = this.scope = rowsOf(data);
    this.section = document.getElementById(id);
    this.source = new Bokeh.ColumnDataSource({ data: this.sourceData([]) });
    this.source.selected.properties.indices.change.connect(() => this.onSelection());
    this.find(".rows").addEventListener("click", (event) => this.onClick(event));
  }

  find(selector) {
    return this.section.querySelector(selector);
  }

  async draw() {
    const columns = this.columns.map((column, at) => this.gridColumn(column, at));
    const width = columns.reduce((sum, column) => sum + column.width, 40);
    this.find(".rows").style.maxWidth = `${Math.max(width, LEAST_TABLE_WIDTH)}px`;
    const table = new Bokeh.Tables.DataTable({
      source: this.source,
      columns,
      index_position: null,
      sortable: false,
      reorderable: false,
      multi_selectable: false,
      row_height: ROW_HEIGHT,
      sizing_mode: "stretch_both",
      margin: 0,
      stylesheets: [TABLE_STYLE],
    });
    this.resize(this.rows.length);
    this.view = await Bokeh.Plotting.show(table, this.find(".rows"));
  }

  gridColumn({ name, kind }, at) {
    const longest = this.rows.reduce((most, row) => Math.max(most, row.cells[at].text.length), 0);
    const width = Math.ceil(Math.min(Math.max(longest, name.length + 1.5), LONGEST_CELL) * CHARACTER_WIDTH) + 14;
    const isText = kind === "text" || kind === "prose";
    const title = element("button", { title: "Sort, reverse, reset", className: kind }, name);
    title.dataset.column = at;
    const column = new GridColumn({ field: `c${at}`, title: title.outerHTML, width });
    column.overrides = {
      minWidth: Math.min(width, isText && name !== "cause" ? 84 : 150),
      ...(!isText && { maxWidth: width + 12 }),
      cssClass: kind,
      formatter: (_row, _column, _value, _definition, item) => this.cellHtml(item.at, at),
    };
    return column;
  }

  cellHtml(at, column) {
    const { text, number, line } = this.rows[at].cells[column];
    const { kind } = this.columns[column];
    const isExact = kind === "size" && Number.isFinite(number);
    const title = isExact ? counted(number, "byte") : withoutBackticks(text);
    if (line) return element("a", { href: `#${this.id}=${at}&line=${line}` }, text).outerHTML;
    return element("span", { title }, ...(kind === "prose" ? prose(text) : [text])).outerHTML;
  }

  sourceData(rows) {
    const texts = this.columns.map((_, at) => [`c${at}`, rows.map((row) => row.cells[at].text)]);
    return { ...Object.fromEntries(texts), at: rows.map((row) => row.at) };
  }

  resize(count) {
    const least = this.view?.grid.getColumns().reduce((sum, each) => sum + each.minWidth, 0) ?? 0;
    const scrollbar = least > this.section.clientWidth - 16 ? 16 : 0;
    // Half a row shows that there are more.
    const rows = count > this.rowsInSight ? this.rowsInSight + 0.5 : count;
    this.find(".rows").style.height = `${HEADER_HEIGHT + rows * ROW_HEIGHT + scrollbar + 4}px`;
  }

  onClick(event) {
    const button = event.composedPath().find((each) => each.dataset?.column);
    if (!button) {
      // Choosing the row that is chosen changes no selection, and still leads to its line.
      const isOnRow = event.composedPath().some((each) => each.matches?.(".slick-row"));
      return isOnRow && this.onSelection();
    }
    const { column } = button.dataset;
    const orders = [column, `-${column}`];
    if (["size", "number"].includes(this.columns[column].kind)) orders.reverse();
    this.go({ [`sort-${this.id}`]: orders[orders.indexOf(this.sort) + 1] ?? "" });
  }

  onSelection() {
    const row = this.listed?.[this.source.selected.indices[0]];
    if (row && !this.isShowing) this.go({ [this.id]: row.at, ...(row.line && { line: row.line }) });
  }

  matching(rows, values) {
    const terms = parseSearch(values.get("find") ?? "");
    return rows.filter((row) => terms.every((term) => term(row.text, row.sizes)));
  }

  hides(changes, values) {
    const row = this.rows[changes[this.id]];
    return row !== undefined && this.matching([row], values).length === 0;
  }

  sorted(rows) {
    const [, minus, column] = /^(-?)(\d+)$/.exec(this.sort) ?? [];
    if (!this.columns[column]) return rows;
    const isText = ["text", "prose"].includes(this.columns[column].kind);
    const byNumber = (a, b) => (a.number > b.number) - (a.number < b.number);
    const compare = isText ? (a, b) => WORDS.compare(a.text, b.text) : byNumber;
    return rows.sort((a, b) => (minus ? -1 : 1) * compare(a.cells[column], b.cells[column]));
  }

  show(values) {
    this.isShowing = true;
    const [sort, query] = [values.get(`sort-${this.id}`) ?? "", values.get("find") ?? ""];
    if (sort !== this.sort || query !== this.query || this.scope !== this.listedScope) {
      Object.assign(this, { sort, query, listedScope: this.scope });
      this.list(this.sorted(this.matching(this.scope, values)));
    }
    const chosen = indexIn(values, this.id, this.rows.length);
    const position = this.listed.findIndex((row) => row.at === chosen);
    this.source.selected.indices = position < 0 ? [] : [position];
    this.showInFull(this.listed[position] ?? (this.opens ? this.listed[0] : undefined));
    this.isShowing = false;
  }

  list(rows) {
    this.listed = rows;
    this.source.selected.indices = [];
    this.resize(rows.length);
    this.source.data = this.sourceData(rows);
    // Bokeh redraws by itself only if the number of rows has changed.
    this.view.updateGrid();
    this.view.grid.resizeCanvas();
    this.view.grid.scrollRowToTop(0);
    const all = counted(this.scope.length + this.leftOut, "row");
    const isAll = rows.length === this.scope.length + this.leftOut;
    this.find("output").value = isAll ? all : `${rows.length.toLocaleString("en")} of ${all}`;
    this.find(".reset").hidden = this.sort === "";
    for (const button of this.view.shadow_el.querySelectorAll("button[data-column]")) {
      const { column } = button.dataset;
      button.ariaSort = { [column]: "ascending", [`-${column}`]: "descending" }[this.sort] ?? null;
    }
  }

  // A cell may be too narrow for its text, so the chosen row is repeated below the table.
  showInFull(row) {
    if (row === this.inFull) return;
    this.inFull = row;
    const card = row && document.getElementById(`card-${this.id}-${row.at}`);
    const content = card ? card.content.cloneNode(true) : row && this.plainCard(row);
    this.find(".chosen").replaceChildren(content ?? "");
    for (const remark of this.section.querySelectorAll("[data-remark]")) {
      remark.append(document.getElementById(`remark-${remark.dataset.remark}`).content.cloneNode(true));
    }
  }

  plainCard(row) {
    const facts = row.cells.map(({ text, number, line }, at) => {
      const { name, kind } = this.columns[at];
      const parts = kind === "prose" ? prose(text) : [text];
      if (kind === "size" && number >= 1024 && Number.isFinite(number)) {
        parts.push(` (${counted(number, "byte")})`);
      }
      const value = line ? [element("a", { href: `#line=${line}` }, text)] : parts;
      return text ? element("p", {}, element("b", {}, `${name}: `), ...value) : "";
    });
    return element("article", { className: "card" }, ...facts);
  }
}
