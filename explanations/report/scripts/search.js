// A search is a list of terms, all of which must match.

const TERM = /([<>]=?)?\s*(\d[\d,]*(?:\.\d+)?)\s*([kmgt]i?b?|bytes?|b)?(?=\s|$)|\S+/gi;

// Each term tests the text of a row or line, and the sizes in it. A dynamic size is Infinity.
function parseSearch(query) {
  return Array.from(query.matchAll(TERM), ([word, relation, digits, unit]) => {
    if (digits === undefined) return wordTerm(word);
    const scale = 1024 ** (unit ? "bkmgt".indexOf(unit[0].toLowerCase()) : 0);
    const amount = Number(digits.replaceAll(",", "")) * scale;
    if (relation) return (_, sizes) => sizes.some((size) => holds(relation, size, amount));
    // A size that is typed as the page rounds it stands for all that round so.
    const rounds = (size) => Number(FOUR_DIGITS.format(size / scale)) === amount / scale;
    const isSize = (size) => size === amount || (scale > 1 && rounds(size));
    if (unit) return (_, sizes) => sizes.some(isSize);
    const whole = new RegExp(`(?<![\\w%#.])${escaped(digits.replaceAll(",", ""))}(?!\\.?\\d)`);
    return (text, sizes) => sizes.some(isSize) || whole.test(text);
  });
}

// A name matches only itself, unless it ends in a star. Any other word may be part of a word.
function wordTerm(word) {
  const isName = /^[%@].*[^*]$/.test(word);
  const source = escaped(word.replace(/(?<=.)\*$/, ""));
  const pattern = isName ? new RegExp(`${source}(?![\\w$]|[.-]\\w)`) : new RegExp(source, "i");
  return (text) => pattern.test(text);
}

function holds(relation, size, amount) {
  if (size === amount) return relation.endsWith("=");
  return relation.startsWith("<") ? size < amount : size > amount;
}

function escaped(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

class SearchBox {
  constructor(go, findNext) {
    this.input = document.getElementById("find");
    // One search is one step of the history, however many keys it takes.
    this.input.addEventListener("input", () => {
      go({ find: this.input.value }, { replace: this.isTyping });
      this.isTyping = true;
    });
    this.input.addEventListener("keydown", (event) => event.key === "Enter" && findNext());
  }

  show(values) {
    this.isTyping = false;
    const query = values.get("find") ?? "";
    if (this.input.value !== query) this.input.value = query;
  }
}
