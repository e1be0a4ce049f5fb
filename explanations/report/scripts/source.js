// The pane with the user's files and the IR.

class SourcePane {
  constructor(go) {
    this.go = go;
    this.listings = [...document.querySelectorAll(".listing")];
    this.tabs = [...document.querySelectorAll("#source nav a")];
    this.marked = {};
    this.found = [];
    this.watchDivider(document.getElementById("divider"));
  }

  watchDivider(divider) {
    const place = (x) => {
      const percent = Math.min(Math.max((100 * x) / innerWidth, 15), 85);
      document.body.style.setProperty("--split", `${percent}%`);
    };
    divider.addEventListener("pointerdown", (event) => {
      event.preventDefault();
      divider.setPointerCapture(event.pointerId);
    });
    divider.addEventListener("pointermove", (event) => {
      if (divider.hasPointerCapture(event.pointerId)) place(event.clientX);
    });
    divider.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -50, ArrowRight: 50 }[event.key];
      if (step) place(divider.offsetLeft + step);
    });
  }

  show(values, changes) {
    const line = sourceLine(values.get("line"));
    const listing = line?.parentElement ?? this.listings[indexIn(values, "file", this.listings.length) ?? 0];
    this.listings.forEach((each, at) => {
      each.hidden = each !== listing;
      this.tabs[at].ariaCurrent = each === listing ? "true" : null;
    });
    if (this.line) this.line.ariaCurrent = null;
    this.line = line;
    if (line) line.ariaCurrent = "true";
    this.mark("related", line ? this.relatedTo(line) : []);
    const query = values.get("find") ?? "";
    if (query !== this.query || listing !== this.listing) this.search(query, listing);
    if (line && "line" in changes) this.reveal(line);
  }

  // The other ops of the same Python line, or the other lines of the same finding.
  relatedTo(line) {
    const { origin } = line.dataset;
    if (origin) return [...line.parentElement.querySelectorAll(`[data-origin="${origin}"]`)];
    const snippets = [...document.querySelectorAll(".chosen .snippet")];
    const trails = snippets.map((each) => [...each.querySelectorAll("a")].map(lineOfLink));
    return trails.filter((trail) => trail.includes(line)).flat();
  }

  mark(name, lines) {
    for (const line of this.marked[name] ?? []) line.classList.remove(name);
    for (const line of lines) line.classList.add(name);
    this.marked[name] = lines;
  }

  search(query, listing) {
    Object.assign(this, { query, listing });
    const terms = parseSearch(query);
    const lines = terms.length ? [...listing.querySelectorAll(":scope > div")] : [];
    this.found = lines.filter((line) => terms.every((term) => term(lineText(line), [])));
    this.mark("found", this.found);
    const said = `${counted(this.found.length, "line")} found; Enter goes to the next`;
    document.querySelector("#source output").value = this.found.length ? said : "";
  }

  findNext() {
    const isLater = (line) => line.offsetTop > (this.line?.offsetTop ?? -1);
    const next = this.found.find(isLater) ?? this.found[0];
    if (next) this.go({ line: next.id });
  }

  // A line that is in sight stays where it is, so that a click on its badge moves nothing.
  reveal(line) {
    const listing = line.parentElement;
    const above = line.offsetTop - listing.scrollTop;
    const room = listing.clientHeight - line.offsetHeight;
    if (above < 0 || above > room) listing.scrollTop = line.offsetTop - Math.max(room / 3, 0);
  }
}

function sourceLine(id) {
  const line = id ? document.getElementById(id) : null;
  return line?.matches(".listing > div") ? line : null;
}

function lineOfLink(link) {
  return sourceLine(new URLSearchParams(link.hash.slice(1)).get("line"));
}

function lineText(line) {
  return line.lastChild.nodeType === Node.TEXT_NODE ? line.lastChild.data : "";
}
