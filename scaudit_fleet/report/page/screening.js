
const texts = new Map(data.texts);

function pairEntry(pair) {
  const summary = [
    badge(pair.signal),
    element("span", { className: "preview" }, `${pair.a} and ${pair.b}`),
    element("span", { className: "quiet" }, `${pair.pattern} ${pair.mask}`),
  ];
  return expandable(summary, () => [
    element("p", {}, pair.reason),
    sideBySide(
      [pair.a, markedText(texts.get(pair.a), pair.spans_a)],
      [pair.b, markedText(texts.get(pair.b), pair.spans_b)],
    ),
  ]);
}

function refresh() {
  const query = filters.query();
  const [signal] = filters.chosen();
  const holds = (name) => `${name}\n${texts.get(name) ?? ""}`.toLowerCase().includes(query);
  const shown = data.pairs.filter(
    (pair) => (signal === null || pair.signal === signal) && (!query || holds(pair.a) || holds(pair.b)),
  );
  tally.textContent = `${counted(shown.length, "pair")} shown`;
  list.replaceChildren(paged(shown, pairEntry));
}

const tally = element("p", { className: "quiet", role: "status" });
const list = element("div", { id: "pairs" });
const filters = filterBar([["Signal", ["RED", "YELLOW"]]], refresh);
const { RED = 0, YELLOW = 0 } = data.signals;
document.querySelector("main").replaceChildren(
  element(
    "div",
    {},
    heading(1, `${counted(RED, "pair")} with shared content among ${counted(data.documents, "document")}`),
    element("p", {}, badge("RED"), ` ${number(RED)}\u2003`, badge("YELLOW"), ` ${number(YELLOW)}`),
    [heading(2, "Pairs"), filters.node, tally, list],
    data.chains.length > 0 && [
      heading(2, `Chain warnings (${number(data.chains.length)})`),
      quiet("The two ends share nothing themselves, and stay GREEN."),
      paged(data.chains, (chain) => element("p", {}, chain.path.join(" → "))),
    ],
  ),
);
refresh();
