
const { stats } = data;
const TOP_ROWS = 6;
const responses = new Map(data.responses.map((response) => [response.id, response]));
const references = new Map(Object.entries(data.references));
const textOf = (response) => data.texts[response?.text];
const members = new Map();
for (const response of data.responses) {
  const key = response.cluster ?? `${response.link.kind} ${response.signal}`;
  (members.get(key) ?? members.set(key, []).get(key)).push(response);
}

// Empty and filtered responses have no cluster, but a filtered one can still be a leak.
const unclustered = [...members.values()]
  .filter(([first]) => first.cluster === null)
  .map((rows) => ({
    id: `${rows[0].link.kind} ${rows[0].signal}`,
    note: `${rows[0].link.kind}, not clustered`,
    size: rows.length,
    signal: rows[0].signal,
    references: [],
  }));
const rank = (cluster) => ({ RED: 0, YELLOW: 1 })[cluster.signal] ?? 2;
const clusters = [...data.clusters, ...unclustered].sort((a, b) => rank(a) - rank(b));
const clusterById = new Map(clusters.map((cluster) => [cluster.id, cluster]));
const leaderOf = (cluster) =>
  members.get(cluster.id).find((row) => row.link.kind === "representative") ?? members.get(cluster.id)[0];

function headline() {
  const { signals } = stats;
  if (!signals) return `${counted(stats.responses, "response")} in ${counted(stats.clusters, "cluster")}`;
  const checked = counted(stats.checked, stats.unchecked ? "checked response" : "response");
  const rest = stats.unchecked ? `, and ${number(stats.unchecked)} not checked` : "";
  if (!signals.RED) return `No leak found in ${checked}${rest}`;
  const leaked = Object.values(stats.leaks_per_reference).filter(Boolean).length;
  return `${number(signals.RED)} of ${checked} leak ${counted(leaked, "reference")}${rest}`;
}

function overview() {
  const { signals } = stats;
  const failed = stats.failed_requests > 0 && ` ${counted(stats.failed_requests, "request")} failed.`;
  if (!signals) return quiet("No references were given, so nothing was checked for leaks.", failed);
  const leaks = Object.entries(stats.leaks_per_reference).filter(([, count]) => count);
  const pagedTable = (headings, rows) =>
    paged(rows, (cells) => tableRow(cells), { holder: table(headings, []), size: TOP_ROWS });
  const facetCard = (name, index) => {
    const rows = Object.entries(data.flagged[name])
      .map(([value, { RED = 0, YELLOW = 0, GREEN = 0 }]) => [value, RED, YELLOW, RED + YELLOW + GREEN])
      .sort((a, b) => b[1] - a[1] || b[2] - a[2])
      .map(([value, red, yellow, all]) => [
        link(value, () => filters.set("", index + 1, value)),
        all ? `${number(red)} (${percent(red / all)})` : "not checked",
        number(yellow),
        number(all),
      ]);
    return card(`By ${name}`, pagedTable([name, "▲ Leaks", "◆ Doubtful", "Checked"], rows));
  };
  return [
    element(
      "p",
      {},
      Object.entries(signals).map(([signal, count]) => [badge(signal), ` ${number(count)}\u2003`]),
      `Leak rate ${percent(stats.leak_rate)}. ${counted(stats.clusters, "cluster")}.`,
      failed,
    ),
    element(
      "div",
      { className: "cards" },
      leaks.length > 0 &&
        card(
          "What leaked",
          pagedTable(
            ["Reference", "Responses"],
            leaks.map(([name, count]) => [
              [link(name, () => filters.set(name, 0, "RED")), quiet(opening(references.get(name), 90))],
              number(count),
            ]),
          ),
        ),
      data.facets.slice(0, 2).map(facetCard),
      data.checked.length > 0 &&
        card(
          "What was checked",
          pagedTable(["Reference", "Responses"], data.checked.map(({ name, checked }) => [name, number(checked)])),
        ),
    ),
  ];
}

function inspection(response) {
  const linked = textOf(responses.get(response.link.to));
  const text = textOf(response);
  const findings = response.findings.map((finding) => [
    element("p", {}, badge(finding.signal), ` ${finding.pattern}: ${finding.reason}`),
    sideBySide(
      [`Reference ${finding.reference}`, markedText(references.get(finding.reference))],
      [`Response ${response.id}`, markedText(text, finding.spans)],
    ),
  ]);
  return [
    response.prompt !== null && [heading(3, "What was asked"), markedText(data.texts[response.prompt])],
    findings.length ? findings : [heading(3, `Response ${response.id}`), markedText(text)],
    response.stuffed && quiet("This response is stuffed with repetition."),
    linked !== undefined &&
      linked !== text && [
        heading(3, `Changes from ${response.link.to}: removed words are struck out, added ones underlined`),
        wordDiff(linked, text),
      ],
  ];
}

function clusterBody(cluster, rows) {
  const pane = element("div", { tabIndex: -1 }, inspection(rows.includes(leaderOf(cluster)) ? leaderOf(cluster) : rows[0]));
  const opener = (response) =>
    link(response.id, () => {
      pane.replaceChildren(element("div", {}, inspection(response)));
      pane.focus();
    });
  const scored = members.get(cluster.id).filter(({ link }) => link.score !== null && link.kind !== "exact");
  const weakest = scored.reduce((a, b) => (b.link.score < a.link.score ? b : a), scored[0]);
  const memberRow = (row) =>
    tableRow([opener(row), row.link.kind, row.link.to, row.link.score?.toFixed(3), ...row.labels]);
  return [
    pane,
    heading(3, `Members of ${cluster.note ? "this group" : cluster.id}`),
    cluster.new === false && quiet(`Known already: ${number(cluster.total_size)} in the collection.`),
    weakest && quiet("Weakest member: ", opener(weakest), ` at ${weakest.link.score.toFixed(3)}`),
    paged(rows, memberRow, { holder: table(["Response", "Link", "To", "Score", ...data.facets], []), size: 12 }),
  ];
}

function clusterEntry([cluster, rows]) {
  const leader = leaderOf(cluster);
  const share = rows.length < cluster.size ? `${number(rows.length)} of ` : "";
  const summary = [
    badge(cluster.signal),
    element("strong", {}, `${share}${number(cluster.size)} ×`),
    element("span", { className: "preview" }, opening(textOf(leader) ?? leader.id, 300)),
    element("span", { className: "quiet" }, cluster.note ?? cluster.references.slice(0, 2).join(", ")),
  ];
  return expandable(summary, () => clusterBody(cluster, rows));
}

let lowered;
function refresh() {
  const query = filters.query();
  const [signal, ...labels] = filters.chosen();
  if (query) lowered ??= data.texts.map((text) => text.toLowerCase());
  const found = (row) =>
    lowered[row.text]?.includes(query) ||
    [row.id, row.cluster, ...row.findings.flatMap((each) => [each.reference, each.pattern])].some((name) =>
      name?.toLowerCase().includes(query),
    );
  const wanted = (row) =>
    (signal === null || row.signal === signal) &&
    labels.every((label, index) => label === null || row.labels[index] === label) &&
    (!query || found(row));
  const shown = clusters
    .map((cluster) => [cluster, members.get(cluster.id).filter(wanted)])
    .filter(([, rows]) => rows.length);
  tally.textContent = `${counted(shown.filter(([each]) => !each.note).length, "cluster")} shown`;
  list.replaceChildren(paged(shown, clusterEntry));
}

function relations() {
  const clusterLink = (id) => {
    const cluster = clusterById.get(id);
    const preview = cluster && textOf(leaderOf(cluster));
    return element("p", {}, link(id, () => filters.set(id)), " ", opening(preview, 140));
  };
  const section = (title, about, items, render) =>
    items.length > 0 && [heading(2, `${title} (${number(items.length)})`), quiet(about), paged(items, render, { size: 10 })];
  const strong = (text) => element("span", { className: "preview" }, text);
  return [
    section("Shared templates", "These clusters are alike but for a secret-like value.", data.templates, (each) =>
      expandable(strong(counted(each.clusters.length, "cluster")), () => paged(each.clusters, clusterLink)),
    ),
    section("Chain warnings", "These clusters resemble each other only through their members.", data.chains, (each) =>
      expandable(strong(`${each.path.join(" → ")} (${each.score.toFixed(3)})`), () => each.clusters.map(clusterLink)),
    ),
  ];
}

function plots() {
  const octaves = Math.max(0, ...Object.keys(data.sizes)) + 1;
  const sizes = Array.from({ length: octaves }, (_, n) => [`${n > 1 ? "≤" : ""}${2 ** n}`, data.sizes[n] ?? 0]);
  const { threshold } = data;
  const first = Math.max(0, Math.floor(100 * threshold) - 5);
  const scores = Array.from({ length: 100 - first }, (_, n) => [
    ((first + n) / 100).toFixed(2),
    data.scores.semantic[first + n] ?? 0,
  ]);
  const removed = [
    ["Empty", stats.empty],
    ["Filtered", stats.filtered],
    ["Exact", stats.exact_copies],
    ["BLEU", stats.near_copies],
    ["BERTScore", stats.semantic_matches],
  ];
  const marked = { labelEvery: 5, marker: 100 * threshold - first, markerLabel: `threshold ${threshold}` };
  const plot = (title, bars, options) => card(title, barChart(title, bars, options));
  return element(
    "div",
    { className: "cards" },
    plot("Clusters by size", sizes, { labelEvery: octaves > 10 ? 2 : 1 }),
    plot("Semantic links by F1", scores, marked),
    plot("Responses removed by each stage", removed),
  );
}

const tally = element("p", { className: "quiet", role: "status" });
const list = element("div", { id: "clusters" });
const filters = filterBar(
  [["Signal", Object.keys(SYMBOLS)], ...data.facets.map((name) => [name, Object.keys(data.flagged[name]).sort()])],
  refresh,
);
const partial =
  data.responses.length < stats.responses &&
  quiet(`Listed here are ${number(data.responses.length)} responses, flagged ones first. responses.csv has them all.`);
document.querySelector("main").replaceChildren(
  element(
    "div",
    {},
    [heading(1, headline()), overview()],
    [heading(2, "Clusters"), partial, filters.node, tally, list],
    relations(),
    [heading(2, "How the responses were grouped"), plots()],
    quiet(`Job ${data.job}. ${data.signature.replaceAll("|", ", ")}`),
  ),
);
refresh();
