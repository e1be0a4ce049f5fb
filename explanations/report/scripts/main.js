// Builds the parts of the page, and shows what its URL asks for.

async function start() {
  Bokeh.logger.set_level("warn");
  history.scrollRestoration = "manual";
  const data = JSON.parse(document.getElementById("data").textContent);
  const go = (changes, options) => state.go(changes, options);
  const source = document.getElementById("source") && new SourcePane(go);
  const rowsInSight = source ? 8 : 15;
  const tables = Object.entries(data.tables).map(
    ([id, table]) => new Table(id, table, go, { rowsInSight, opens: id === "kept_copy" }),
  );
  let memory = null;
  if (data.tables.buffers) {
    const live = new Table("live", data.tables.buffers, go, { rowsInSight });
    memory = new MemoryPlots(data.memory, live, go);
    tables.push(live);
  }
  const plots = tables.flatMap((table) => {
    const wanted = data.bars?.[table.id] ?? [];
    const place = element("div", { className: "bars" });
    if (wanted.length) table.section.append(place);
    return wanted.map((bars) => drawBars(table, bars, place, go));
  });
  await Promise.all([...tables.map((table) => table.draw()), ...plots]);

  // The plots choose the rows of `live`, and the source marks the lines of the tables' cards.
  const search = new SearchBox(go, () => source?.findNext());
  const state = new State([search, memory, ...tables, source].filter(Boolean));
  state.show({});
  await memory?.drawn;
  const first = sourceLine(data.tables.kept_copy?.lines[0] || memory?.step.line);
  if (first) source.reveal(first);
  state.restore();
  document.body.ariaBusy = "false";
}

start();
