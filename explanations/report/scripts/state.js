// All that the reader has chosen is in the URL's fragment, so that Back, Forward, reloading and
// sharing work. A link holds only what it changes, and an empty value removes its key.
//
//   find        the search              line        the id of a source line
//   TABLE       the chosen row          file        the listing, where no line is chosen
//   sort-TABLE  a column, - for down    function, step   of the memory plot
//   at          the section to jump to

class State {
  constructor(parts) {
    this.parts = parts;
    addEventListener("popstate", () => this.restore());
    // A link in a row must not also count as a click on the row.
    addEventListener("click", (event) => this.follow(event), { capture: true });
  }

  get values() {
    return new URLSearchParams(location.hash.slice(1));
  }

  follow(event) {
    const link = event.composedPath().find((each) => each.matches?.('a[href^="#"]'));
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    this.go(Object.fromEntries(new URLSearchParams(link.hash.slice(1))));
  }

  go(changes, { replace = false } = {}) {
    const values = this.values;
    values.delete("at");
    for (const [key, value] of Object.entries(changes)) {
      if (value === "") values.delete(key);
      else values.set(key, value);
    }
    // A jump to a row must also find one that the search hides.
    if (this.parts.some((part) => part.hides?.(changes, values))) values.delete("find");
    const fragment = `#${values}`;
    if (replace || fragment === (location.hash || "#")) {
      history.replaceState(null, "", fragment);
    } else {
      history.replaceState(scrollers().map((each) => each.scrollTop), "");
      history.pushState(null, "", fragment);
    }
    this.show(changes);
  }

  restore() {
    const offsets = history.state;
    this.show(Object.fromEntries(this.values));
    if (offsets) scrollers().forEach((each, at) => (each.scrollTop = offsets[at]));
  }

  show(changes) {
    const values = this.values;
    for (const part of this.parts) part.show(values, changes);
    const section = changes.at && document.getElementById(changes.at);
    if (section) document.querySelector("main").scrollTop = section.offsetTop;
  }
}

function scrollers() {
  return [...document.querySelectorAll("main, .listing")];
}

// The index that `values` has under `key`, if it is below `length`.
function indexIn(values, key, length) {
  const text = values.get(key) ?? "";
  return /^\d+$/.test(text) && Number(text) < length ? Number(text) : null;
}
