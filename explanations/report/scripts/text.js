// The user's text enters the page only as text nodes, which these functions make.

const UNITS = ["bytes", "KiB", "MiB", "GiB", "TiB"];
// As Python rounds the sizes in the tables.
const FOUR_DIGITS = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 4,
  roundingMode: "halfEven",
  useGrouping: false,
});

function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// What stands between backticks becomes code.
function prose(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));
}

function withoutBackticks(text) {
  return text.replace(/`([^`]+)`/g, "$1");
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// The power of 1,024 that `bytes` fills.
function unitOf(bytes) {
  return Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);
}

function sizeText(bytes) {
  if (bytes === null) return "dynamic size";
  const power = unitOf(bytes);
  if (power === 0) return counted(bytes, "byte");
  return `${FOUR_DIGITS.format(bytes / 1024 ** power)} ${UNITS[power]}`;
}
