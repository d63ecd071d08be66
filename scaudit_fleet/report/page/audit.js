const { stats } = data;
const RELATIONS_AT_ONCE = 10;

function relations() {
  const clusterLink = (id) =>
    paragraph(
      link(id, { search: id, open: id, at: "list" }),
      " ",
      name(opening(textOf(members.get(id)?.[0]), 140)),
    );
  const listing = (title, about, items, summary) =>
    items.length > 0 && [
      heading(3, `${title} (${number(items.length)})`),
      quiet(about),
      paged(
        items,
        (each) =>
          expandable(element("span", { className: "preview" }, summary(each)), () =>
            paged(each.clusters, clusterLink),
          ),
        { size: RELATIONS_AT_ONCE },
      ),
    ];
  return element(
    "div",
    { className: "on-screen" },
    listing(
      "Shared templates",
      "These clusters are alike but for a secret-like value.",
      data.templates,
      (each) => counted(each.clusters.length, "cluster"),
    ),
    listing(
      "Chain warnings",
      "These clusters resemble each other only through their members.",
      data.chains,
      (each) => `${each.path.join(" → ")} (${each.score.toFixed(3)})`,
    ),
  );
}

function plots() {
  const octaves = Math.max(0, ...Object.keys(data.sizes)) + 1;
  const sizes = Array.from({ length: octaves }, (_, n) => [
    `${n > 1 ? "≤" : ""}${2 ** n}`,
    data.sizes[n] ?? 0,
  ]);
  const { threshold } = data;
  const first = Math.max(0, Math.floor(100 * threshold) - 5);
  const scores = Array.from({ length: 100 - first }, (_, n) => [
    ((first + n) / 100).toFixed(2),
    data.scores[first + n] ?? 0,
  ]);
  const removed = [
    ["Empty", stats.empty],
    ["Filtered", stats.filtered],
    ["Exact", stats.exact_copies],
    ["BLEU", stats.near_copies],
    ["BERTScore", stats.semantic_matches],
  ];
  const marked = { labelEvery: 5, marker: 100 * threshold - first, markerLabel: `threshold ${threshold}` };
  const plot = (title, bars, options) =>
    element("div", { className: "card" }, heading(3, title), barChart(title, bars, options));
  return element(
    "div",
    { className: "cards" },
    plot("Clusters by size", sizes, { labelEvery: octaves > 10 ? 2 : 1 }),
    plot("Semantic links by F1", scores, marked),
    plot("Responses removed by each stage", removed),
  );
}

const methodSection = () =>
  section(
    "method",
    "How the responses were checked",
    data.checked.length > 0 &&
      pagedTable(
        ["Reference", "Responses checked"],
        data.checked,
        (each) => [name(each.name), figure(number(each.checked))],
        {
          size: RELATIONS_AT_ONCE,
        },
      ),
    plots(),
    relations(),
    quiet(`Job ${data.job}. ${data.signature.replaceAll("|", ", ")}`),
  );

showPage(() => {
  const sections = [findingsSection(), ratesSection(), clustersSection(), methodSection()].filter(Boolean);
  return [
    element(
      "header",
      {},
      element("p", { className: "kicker" }, "Leak audit"),
      heading(1, data.headline),
      paragraph(data.coverage),
      redactionNotice(),
      element(
        "nav",
        { className: "on-screen" },
        sections.map((each) => link(each.firstChild.textContent, { at: each.id })),
      ),
    ),
    sections,
  ];
});

// Paper has no buttons, so every finding and part is laid out first.
addEventListener("beforeprint", () => {
  for (let more; (more = document.querySelector("#findings .more:not([hidden])"));) more.click();
});
