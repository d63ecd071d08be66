"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const SYMBOLS = { RED: "▲", YELLOW: "◆", GREEN: "✓" };
const PAGE_SIZE = 50;
const ALWAYS_HIDDEN =
  /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e01ef}]/u;
// Joiners and selectors belong in emoji and in Persian, but not among ASCII or one after another.
const OUT_OF_PLACE = /(?<=^|[ -~\u200c\u200d\ufe00-\ufe0e])[\u200c\u200d]|[\ufe00-\ufe0d]/u;
const HIDDEN = new RegExp(`${ALWAYS_HIDDEN.source}|${OUT_OF_PLACE.source}`, "gu");

// An invisible character can carry a secret or reorder a line, so it is shown by its number.
const visible = (text) =>
  text.replace(HIDDEN, (found) => `⟨U+${found.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`);

// Strings become text nodes, so nothing that a response holds is ever parsed as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(typeof child === "string" ? visible(child) : child);
  }
  return node;
}

const number = (value) => value.toLocaleString("en");
const percent = (share) => `${Number((100 * share).toFixed(1))}%`;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const paragraph = (...children) => element("p", {}, children);
const quiet = (...children) => element("p", { className: "quiet" }, children);
const heading = (level, ...children) => element(`h${level}`, {}, children);
const name = (text) => element("bdi", {}, text);
const figure = (text) => element("span", { className: "figure" }, text);
const labelled = (text, control) => element("label", {}, text, control);
const section = (id, title, ...children) => element("section", { id }, heading(2, title), children);
const badge = (signal) =>
  signal && element("span", { className: `badge ${signal}` }, `${SYMBOLS[signal]} ${signal}`);
const tableRow = (cells, tag = "td") =>
  element(
    "tr",
    {},
    cells.map((cell) => element(tag, {}, cell)),
  );
const redactionNotice = () =>
  data.redacted &&
  element("p", { className: "notice" }, "This report is redacted: it holds none of the texts.");

// `options` holds [value, text].
function choice(options, value, onchange) {
  const nodes = options.map(([value, text]) => element("option", { value }, text));
  const select = element("select", { onchange: () => onchange(select.value) }, nodes);
  select.value = value;
  return select;
}

// Renders a page of items at a time, which keeps a large report quick to open.
function paged(items, render, { holder = element("div"), size = PAGE_SIZE, through = 0 } = {}) {
  let shown = 0;
  const more = element("button", {
    className: "more",
    onclick: () => extend()?.querySelector("summary, a")?.focus(),
  });
  function extend(count = size) {
    const nodes = items.slice(shown, (shown += count)).map(render);
    nodes.forEach((node) => holder.append(node));
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    return nodes[0];
  }
  extend(Math.max(size, through + 1));
  return element("div", { className: "paged" }, holder, more);
}

const pagedTable = (headings, items, cells, options) =>
  paged(items, (item) => tableRow(cells(item)), {
    holder: element("table", {}, tableRow(headings, "th")),
    ...options,
  });

// The body is built when it is first opened.
function expandable(summary, body, { open = false, onclick } = {}) {
  const node = element(
    "details",
    { open },
    element("summary", { onclick: () => onclick?.(!node.open) }, summary),
  );
  const fill = () => node.append(element("div", { className: "body" }, body()));
  if (open) fill();
  else node.addEventListener("toggle", fill, { once: true });
  return node;
}
