"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const SYMBOLS = { RED: "▲", YELLOW: "◆", GREEN: "✓" };
const PAGE_SIZE = 50;

// Strings become text nodes, so nothing that a response holds is ever parsed as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const number = (value) => value.toLocaleString("en");
const percent = (share) => `${Number((100 * share).toPrecision(3))}%`;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const quiet = (...children) => element("p", { className: "quiet" }, children);
const heading = (level, text) => element(`h${level}`, {}, text);
const card = (title, ...children) => element("div", { className: "card" }, heading(3, title), children);
const link = (text, onclick) => element("button", { className: "link", onclick }, text);
const badge = (signal) =>
  signal && element("span", { className: `badge ${signal}` }, `${SYMBOLS[signal]} ${signal}`);
const tableRow = (cells, tag = "td") => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
const table = (headings, rows) =>
  element("table", {}, tableRow(headings, "th"), rows.map((cells) => tableRow(cells)));

// Renders a page of items at a time, which keeps a large report quick to open.
function paged(items, render, { holder = element("div"), size = PAGE_SIZE } = {}) {
  let shown = 0;
  const more = element("button", { onclick: () => extend()?.querySelector("summary, button")?.focus() });
  function extend() {
    const nodes = items.slice(shown, (shown += size)).map(render);
    holder.append(...nodes);
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    return nodes[0];
  }
  extend();
  return element("div", {}, holder, more);
}

// The body is built when it is first opened.
function expandable(summary, body) {
  const node = element("details", {}, element("summary", {}, summary));
  node.addEventListener("toggle", () => node.append(element("div", { className: "body" }, body())), {
    once: true,
  });
  return node;
}

function filterBar(choices, onchange) {
  const search = element("input", { type: "search", oninput: onchange });
  const selects = choices.map(([, values]) =>
    element(
      "select",
      { onchange },
      element("option", {}, "All"),
      values.map((value) => element("option", { value }, value)),
    ),
  );
  const labelled = (name, control) => element("label", {}, name, control);
  const node = element(
    "div",
    { className: "filters", role: "search" },
    labelled("Search", search),
    selects.map((select, index) => labelled(choices[index][0], select)),
  );
  return {
    node,
    query: () => search.value.trim().toLowerCase(),
    chosen: () => selects.map((select) => (select.selectedIndex ? select.value : null)),
    set(query, index, value) {
      search.value = query;
      selects.forEach((select) => (select.selectedIndex = 0));
      if (index !== undefined) selects[index].value = value;
      onchange();
      search.focus();
    },
  };
}
