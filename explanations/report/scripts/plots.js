// Bokeh reads TeX and HTML in titles, ticks and tooltips. So the user's text goes only into text
// glyphs, and into tooltips that are made of nodes.

const KIND_COLOURS = {
  constant: "#cfd4da",
  state: "#c3b1e1",
  argument: "#a8b0ba",
  borrowed: "#a8b0ba",
  result: "#8fce9b",
  scratch: "#86b6e8",
  allocation: "#86b6e8",
  copy: "#f0907f",
};
const INK = "#1c2128";
const BAR_HEIGHT = 17;
const LABELLED_BUFFERS = 14;
const ROWS_FOR_OTHER_BUFFERS = 7;
const MOST_BARS = 15;
const field = (name) => ({ field: name });

function figure(options) {
  const plot = Bokeh.Plotting.figure({ sizing_mode: "stretch_width", tools: [], ...options });
  plot.toolbar.logo = null;
  plot.grid.visible = false;
  plot.outline_line_color = null;
  plot.axis.axis_label_text_font_style = "normal";
  plot.axis.minor_tick_line_color = null;
  return plot;
}

// Lays unseen rectangles over a plot, each of which has a tooltip with the lines that `tell` gives.
function addHover(plot, edges, tell) {
  const source = new Bokeh.ColumnDataSource({ data: edges });
  const sides = Object.fromEntries(Object.keys(edges).map((side) => [side, field(side)]));
  const look = { fill_color: INK, fill_alpha: 0, line_color: null, hover_fill_alpha: 0.15 };
  const renderer = plot.quad({ ...sides, ...look, source });
  const style = "max-width: 420px; font: 12px system-ui; overflow-wrap: anywhere";
  const tooltips = (_, { index }) => {
    const lines = tell(index).map((line) => element("div", {}, ...prose(line)));
    return element("div", { className: "tip", style }, ...lines);
  };
  const options = { point_policy: "follow_mouse", attachment: "vertical", visible: false };
  plot.add_tools(new Bokeh.HoverTool({ renderers: [renderer], tooltips, ...options }));
}

function addLabels(plot, data, align) {
  const source = new Bokeh.ColumnDataSource({ data });
  const look = { text_font_size: "11px", text_baseline: "middle", text_color: INK };
  const place = { x: field("x"), y: field("y"), x_offset: align === "left" ? 4 : -4 };
  plot.text({ ...place, ...look, text: field("text"), text_align: align, source });
}

function onTap(plot, act) {
  plot.on_event("tap", { execute: (event) => act(Math.floor(event.x), event.y) });
}

// A row of the full width for each of `count` bars.
function bands(count, width) {
  const top = Array.from({ length: count }, (_, at) => at);
  const [left, right] = [0, width].map((x) => top.map(() => x));
  return { left, right, top, bottom: top.map((y) => y + 1) };
}

class MemoryPlots {
  // `live` is the table of the buffers at the chosen step, and has the rows of all.
  constructor(data, live, go) {
    Object.assign(this, { live, go });
    this.functions = data.functions.map(({ steps, ...rest }) => ({
      ...rest,
      steps: steps.map(([label, place, line, live, allocated]) => ({ label, place, line, live, allocated })),
      buffers: [],
    }));
    this.buffers = data.buffers.map(([owner, name, kind, bytes, first, last], at) => {
      const buffer = { owner, name, kind, bytes, first, last, row: live.rows[at] };
      this.functions[owner].buffers.push(buffer);
      return buffer;
    });
    this.select = document.querySelector("#memory select");
    this.select.addEventListener("change", () => go({ function: this.select.value, step: "" }));
    this.drawn = Promise.resolve(null);
  }

  show(values, changes) {
    const number = indexIn(values, "function", this.functions.length) ?? 0;
    const call = this.functions[number];
    this.select.value = number;
    if (call !== this.call) this.draw(call);
    const at = indexIn(values, "step", call.steps.length) ?? call.peak;
    this.cursor.location = at + 0.5;
    if (call.steps[at] !== this.step) {
      this.step = call.steps[at];
      this.live.scope = this.liveAt(at).map((buffer) => buffer.row);
      const when = at === call.peak ? "the peak" : `step ${at}`;
      this.live.find("h2").textContent = `Live at ${when}: ${sizeText(this.step.live)}`;
    }
    const chosen = ["live", "buffers"].find((id) => id in changes) ?? "buffers";
    const buffer = this.buffers[indexIn(values, chosen, this.buffers.length)];
    const { top = 0, bottom = 0 } = buffer ?? {};
    this.outline.setv({ visible: buffer?.owner === number, top, bottom });
  }

  liveAt(step) {
    return this.call.buffers.filter((buffer) => buffer.first <= step && step <= buffer.last);
  }

  draw(call) {
    this.call = call;
    const shared = {
      x_range: new Bokeh.Range1d({ start: 0, end: call.steps.length, bounds: "auto" }),
      min_border_left: 56,
      toolbar_location: "right",
    };
    this.cursor = new Bokeh.Span({ dimension: "height", line_color: "#b58900", line_width: 2 });
    const children = [this.livePlot(shared), this.lifetimePlot(shared)];
    const place = document.getElementById("plots");
    place.style.height = `${children[0].height + children[1].height}px`;
    this.describe();
    this.drawn = this.drawn.then((view) => {
      view?.remove();
      return Bokeh.Plotting.show(new Bokeh.Column({ children, sizing_mode: "stretch_width" }), place);
    });
  }

  describe() {
    const { steps, peak, notes } = this.call;
    const { label, place, line, live, allocated } = steps[peak];
    const link = element("a", { href: `#step=${peak}${line && `&line=${line}`}` });
    link.append(...prose(place ? `${placeText(place)}, ${label}` : label));
    const idle = allocated > live ? ` Of that, ${sizeText(live)} is live.` : "";
    const said = [element("b", {}, `Peak: ${sizeText(allocated)}`), ", at ", link, `.${idle}`];
    said.push(...notes.flatMap((note) => prose(` Note: ${note}.`)));
    document.getElementById("peak").replaceChildren(...said);
    const legend = this.kinds().flatMap((kind) => [element("i", { style: `background: ${colourOf(kind)}` }), kind]);
    document.getElementById("legend").replaceChildren(...legend);
  }

  kinds() {
    const order = Object.keys(KIND_COLOURS);
    const present = new Set(this.call.buffers.map((buffer) => buffer.kind));
    return [...present].sort((a, b) => order.indexOf(a) - order.indexOf(b));
  }

  livePlot(shared) {
    const { steps, peak, buffers } = this.call;
    const power = unitOf(steps[peak].allocated);
    const highest = Math.max(steps[peak].allocated / 1024 ** power, 1) * 1.12;
    const plot = figure({ ...shared, height: 190, y_range: [0, highest], y_axis_label: UNITS[power] });
    plot.xaxis.visible = false;
    const x = steps.flatMap((_, at) => [at, at + 1]);
    const stairs = (bytes) => bytes.flatMap((each) => [each / 1024 ** power, each / 1024 ** power]);
    const changes = new Float64Array(steps.length + 1);
    let below = x.map(() => 0);
    for (const kind of this.kinds()) {
      for (const { bytes, first, last } of buffers.filter((buffer) => buffer.kind === kind)) {
        changes[first] += bytes ?? 0;
        changes[last + 1] -= bytes ?? 0;
      }
      let sum = 0;
      const above = stairs(steps.map((_, at) => (sum += changes[at])));
      plot.varea({ x, y1: below, y2: above, fill_color: colourOf(kind) });
      below = above;
    }
    const allocated = stairs(steps.map((step) => step.allocated));
    plot.line({ x, y: allocated, line_color: INK });
    plot.scatter({ x: [peak + 0.5], y: [allocated[2 * peak] * 1.05], marker: "inverted_triangle", size: 10, color: INK });
    const columns = bands(steps.length, highest);
    const edges = { left: columns.top, right: columns.bottom, bottom: columns.left, top: columns.right };
    addHover(plot, edges, (at) => this.tellStep(at));
    onTap(plot, (at) => steps[at] && this.go({ step: at, line: steps[at].line }));
    const zoom = new Bokeh.BoxZoomTool({ dimensions: "width" });
    plot.add_tools(zoom, new Bokeh.PanTool({ dimensions: "width" }), new Bokeh.ResetTool());
    plot.toolbar.active_drag = zoom;
    plot.add_layout(this.cursor);
    return plot;
  }

  tellStep(at) {
    const { label, place, line, live, allocated } = this.call.steps[at];
    const buffers = this.liveAt(at);
    const source = line ? lineText(sourceLine(line)).trim().replaceAll("`", "'").slice(0, 120) : "";
    return [
      `step ${at}: ${label}${place && `, ${placeText(place)}`}`,
      ...(source ? [`\`${source}\``] : []),
      `${sizeText(live)} live${allocated > live ? `, ${sizeText(allocated)} allocated` : ""}`,
      ...buffers.slice(0, 5).map((buffer) => `- ${buffer.name}: ${sizeText(buffer.bytes)}`),
      ...(buffers.length > 5 ? [`- and ${counted(buffers.length - 5, "more buffer")}`] : []),
    ];
  }

  // Every buffer has a bar. The largest have labels, and the others share the room that is left.
  lifetimePlot(shared) {
    const { buffers, steps } = this.call;
    const labelled = new Set(buffers.slice(0, LABELLED_BUFFERS));
    const thin = Math.min(ROWS_FOR_OTHER_BUFFERS / (buffers.length - labelled.size), 0.5);
    const rows = [...buffers].sort((a, b) => a.first - b.first || b.last - a.last);
    let depth = 0;
    for (const buffer of rows) {
      buffer.top = depth;
      buffer.bottom = depth += labelled.has(buffer) ? 1 : thin;
    }
    depth = Math.max(depth, 7);
    const y_range = new Bokeh.Range1d({ start: depth, end: 0, bounds: "auto" });
    const x_axis_label = `steps, and the lifetime of each of ${counted(rows.length, "buffer")}`;
    const plot = figure({ ...shared, height: Math.round(depth * BAR_HEIGHT) + 46, y_range, x_axis_label });
    plot.yaxis.visible = false;
    plot.xaxis.ticker = new Bokeh.BasicTicker({ min_interval: 1 });
    const [top, bottom] = ["top", "bottom"].map((side) => rows.map((buffer) => buffer[side]));
    plot.quad({
      left: rows.map((buffer) => buffer.first),
      right: rows.map((buffer) => buffer.last + 1),
      top: top.map((y, at) => y + (bottom[at] - y) / 8),
      bottom: bottom.map((y, at) => y - (y - top[at]) / 8),
      color: rows.map((buffer) => colourOf(buffer.kind)),
    });
    for (const align of ["left", "right"]) {
      const own = [...labelled].filter((it) => align === (it.first < steps.length / 2 ? "left" : "right"));
      const x = own.map((buffer) => (align === "left" ? buffer.first : buffer.last + 1));
      const text = own.map((it) => `${withoutBackticks(it.name)}, ${sizeText(it.bytes)}`);
      addLabels(plot, { x, y: own.map((buffer) => buffer.top + 0.5), text }, align);
    }
    addHover(plot, { ...bands(rows.length, steps.length), top, bottom }, (at) => {
      const { name, kind, bytes, first, last, row } = rows[at];
      const keptBy = row.cells.at(-1).text;
      return [`${name}: ${sizeText(bytes)}, ${kind}`, `steps ${first} to ${last}`, keptBy];
    });
    onTap(plot, (_, y) => {
      const row = rows.find((buffer) => buffer.top <= y && y < buffer.bottom)?.row;
      if (row) this.go({ buffers: row.at, line: row.line });
    });
    const zoom = new Bokeh.BoxZoomTool();
    plot.add_tools(zoom, new Bokeh.PanTool(), new Bokeh.ResetTool());
    plot.toolbar.active_drag = zoom;
    this.outline = new Bokeh.BoxAnnotation({ fill_color: "#ffd400", fill_alpha: 0.3, line_color: "#b58900" });
    plot.add_layout(this.outline);
    plot.add_layout(this.cursor);
    return plot;
  }
}

function colourOf(kind) {
  return KIND_COLOURS[kind] ?? KIND_COLOURS.allocation;
}

function placeText(place) {
  return /^\d+$/.test(place) ? `line ${place}` : place;
}

// Bars for the largest amounts of a table's column. A click finds the bar's label in all tables.
function drawBars(table, [title, ...names], place, go) {
  const [label, amount] = names.map((name) => table.columns.findIndex((it) => it.name === name));
  const all = table.rows.map((row) => ({ name: row.cells[label].text, ...row.cells[amount] }));
  const bars = all.sort((a, b) => b.number - a.number).slice(0, MOST_BARS);
  if (!(bars[0].number > 0)) return null;
  const width = bars[0].number;
  const height = bars.length * (BAR_HEIGHT + 3) + 10;
  const plot = figure({ height, x_range: [0, width], y_range: [bars.length, 0], toolbar_location: null });
  plot.axis.visible = false;
  const rows = bands(bars.length, width);
  plot.quad({
    left: 0,
    right: bars.map((bar) => bar.number),
    top: rows.top.map((y) => y + 0.08),
    bottom: rows.top.map((y) => y + 0.92),
    color: KIND_COLOURS.allocation,
  });
  const text = bars.map((bar) => `${bar.name}: ${bar.text}`);
  addLabels(plot, { x: rows.left, y: rows.top.map((y) => y + 0.5), text }, "left");
  addHover(plot, rows, (at) => [text[at]]);
  onTap(plot, (_, y) => {
    const name = bars[Math.floor(y)]?.name;
    if (name) go({ find: name.replace(/^WRONG: /, "") });
  });
  const some = bars.length < all.length ? `: the first ${bars.length} of ${all.length}` : "";
  const frame = element("figure", {}, element("figcaption", { className: "aside" }, title + some));
  place.append(frame);
  return Bokeh.Plotting.show(plot, frame);
}
