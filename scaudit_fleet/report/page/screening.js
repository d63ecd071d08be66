const texts = new Map(data.texts);
const MASK_BITS = [
  "both are substantial",
  "they share a form",
  "they share content",
  "they are in a group of three or more",
];

const keyOf = (pair) => JSON.stringify([pair.a, pair.b]);
const maskInWords = (mask) =>
  MASK_BITS.map((meaning, n) => `${meaning} (${mask[n] === "1" ? "yes" : "no"})`).join(", ");

function pairEntry(pair) {
  const summary = [
    badge(pair.signal),
    element("span", { className: "preview" }, name(pair.a), " and ", name(pair.b)),
    element("span", { className: "quiet about" }, pair.pattern),
  ];
  const body = () => [
    paragraph(pair.reason),
    quiet(`The mask ${pair.mask} answers four tests: ${maskInWords(pair.mask)}.`),
    compared(
      [name(pair.a), texts.get(pair.a), pair.spans_a],
      [name(pair.b), texts.get(pair.b), pair.spans_b],
    ),
  ];
  return expandable(summary, body, {
    open: address.get("open") === keyOf(pair),
    onclick: (opens) => address.update({ open: opens ? keyOf(pair) : "", at: "list" }),
  });
}

function pairsSection() {
  const tally = element("p", { className: "quiet", role: "status" });
  const list = element("div", { id: "pairs" });
  function refresh() {
    const [query, signal] = [searched(), address.get("signal")];
    const holds = (name) => `${name}\n${texts.get(name) ?? ""}`.toLowerCase().includes(query);
    const shown = data.pairs.filter(
      (pair) => (!signal || pair.signal === signal) && (!query || holds(pair.a) || holds(pair.b)),
    );
    tally.textContent = `${counted(shown.length, "pair")} shown`;
    list.replaceChildren(paged(shown, pairEntry, { through: shown.map(keyOf).indexOf(address.get("open")) }));
  }
  refresh();
  const signals = ["RED", "YELLOW"].map((each) => [each, each]);
  return section("list", "Pairs", filterBar([["signal", "Signal", signals]], refresh), tally, list);
}

const { RED = 0, YELLOW = 0 } = data.signals;
showPage(() => [
  element("p", { className: "kicker" }, "Screening"),
  heading(1, `${counted(RED, "pair")} with shared content among ${counted(data.documents, "document")}`),
  paragraph(badge("RED"), ` ${number(RED)}\u2003`, badge("YELLOW"), ` ${number(YELLOW)}`),
  redactionNotice(),
  pairsSection(),
  data.chains.length > 0 &&
    section(
      "chains",
      `Chain warnings (${number(data.chains.length)})`,
      quiet("The two ends share nothing themselves, and stay GREEN."),
      paged(data.chains, (chain) => paragraph(chain.path.map((each, n) => [n > 0 && " → ", name(each)]))),
    ),
]);
