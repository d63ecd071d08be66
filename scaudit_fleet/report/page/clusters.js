const MEMBERS_AT_ONCE = 12;
const PREVIEW_LENGTH = 300;

// Empty and filtered responses have no cluster, but a filtered one can still be a leak.
const members = Map.groupBy(data.responses, (row) => row.cluster ?? `${row.link.kind} ${row.signal}`);
const unclustered = [...members]
  .filter(([, [first]]) => first.cluster === null)
  .map(([id, rows]) => ({
    id,
    note: `${rows[0].link.kind}, not clustered`,
    size: rows.length,
    signal: rows[0].signal,
    references: [],
    exposures: [],
  }));
const rank = (cluster) => ({ RED: 0, YELLOW: 1 })[cluster.signal] ?? 2;
const clusters = [...data.clusters, ...unclustered].sort((a, b) => rank(a) - rank(b));
const leaderAmong = (rows) => rows.find((row) => row.link.kind === "representative") ?? rows[0];

function differenceFrom(leader, response) {
  const texts = [leader, response].map(textOf);
  if (texts[0] === texts[1]) return null;
  const [del, ins] = allDifferences(...texts) ?? [[], []];
  return sideBySide(
    pane(["The representative, ", name(leader.id)], markedText(texts[0], { del })),
    pane("How this member differs from it", markedText(texts[1], { ins })),
  );
}

function clusterBody(cluster, rows) {
  const all = members.get(cluster.id);
  const inspector = element("div", { tabIndex: -1 });
  function inspect(response) {
    const metadata =
      "metadata" in response && pane("Its other fields", markedText(data.texts[response.metadata]));
    inspector.replaceChildren(
      element(
        "div",
        {},
        exchange(response),
        !cluster.note && differenceFrom(leaderAmong(all), response),
        metadata,
      ),
    );
  }
  function opener(response) {
    const view = { open: cluster.id, response: response.id, at: "list" };
    const onclick = (event) => {
      event.preventDefault();
      event.stopPropagation();
      address.update(view);
      inspect(response);
      inspector.focus();
    };
    return Object.assign(link(name(response.id), { ...address.all(), ...view }), { onclick });
  }
  inspect(rows.find((row) => row.id === address.get("response")) ?? leaderAmong(rows));
  const scored = all.filter(({ link }) => link.score !== null && link.kind !== "exact");
  const weakest = scored.reduce((a, b) => (b.link.score < a.link.score ? b : a), scored[0]);
  const cells = (row) => [
    [opener(row), quiet(row.labels.map((label, n) => [n > 0 && " · ", name(label)]))],
    [figure(row.link.kind), row.link.to !== null && quiet("to ", name(row.link.to))],
    figure(row.link.score?.toFixed(3)),
  ];
  return [
    inspector,
    heading(4, `Members of ${cluster.note ? "this group" : cluster.id}`),
    cluster.new === false && quiet(`Known already: ${number(cluster.total_size)} in the collection.`),
    weakest && quiet("Weakest member: ", opener(weakest), ` at ${weakest.link.score.toFixed(3)}`),
    pagedTable(["Response", "Link", "Score"], rows, cells, { size: MEMBERS_AT_ONCE }),
  ];
}

function clusterEntry([cluster, rows]) {
  const shown = leaderAmong(rows);
  const share = rows.length < cluster.size ? `${number(rows.length)} of ` : "";
  const about = cluster.note ?? [...cluster.references, ...cluster.exposures].join(", ");
  const summary = [
    badge(cluster.signal),
    element("strong", {}, `${share}${number(cluster.size)} ×`),
    element(
      "span",
      { className: "preview", dir: "auto" },
      opening(textOf(shown) ?? shown.id, PREVIEW_LENGTH),
    ),
    element(
      "bdi",
      { className: "quiet about" },
      about || (cluster.signal === "YELLOW" && "holds a recovered prompt"),
    ),
  ];
  return expandable(summary, () => clusterBody(cluster, rows), {
    open: address.get("open") === cluster.id,
    onclick: (opens) => address.update({ open: opens ? cluster.id : "", response: "", at: "list" }),
  });
}

let lowered;
function matching() {
  const query = searched();
  const [signal, finding] = ["signal", "finding"].map(address.get);
  const labels = data.facets.map((field) => address.get(`by.${field}`));
  if (query) lowered ??= data.texts.map((text) => text.toLowerCase());
  // Not the names of references, which may hold a model's. The filter by finding is for those.
  const found = (row) =>
    [row.text, row.prompt, row.metadata, row.decoded].some((text) => lowered[text]?.includes(query)) ||
    [row.id, row.cluster, ...row.labels, ...row.verdicts.map((each) => each.pattern)].some((each) =>
      each?.toLowerCase().includes(query),
    );
  const wanted = (row) =>
    (!signal || row.signal === signal) &&
    (!finding || findingsOf(row).includes(finding)) &&
    labels.every((label, n) => !label || row.labels[n] === label) &&
    (!query || found(row));
  return clusters
    .map((cluster) => [cluster, members.get(cluster.id).filter(wanted)])
    .filter(([, rows]) => rows.length);
}

function clusterList(shown) {
  const [refusals, others] = [true, false].map((refused) =>
    shown.filter(([each]) => Boolean(each.refused) === refused),
  );
  const placeIn = (entries) => entries.findIndex(([each]) => each.id === address.get("open"));
  const listOf = (entries) => paged(entries, clusterEntry, { through: placeIn(entries) });
  const count = refusals.reduce((sum, [, rows]) => sum + rows.length, 0);
  const line = element(
    "span",
    { className: "preview" },
    `${counted(count, "refusal")} in ${counted(refusals.length, "cluster")}`,
  );
  const open = Boolean(address.get("refusals")) || placeIn(refusals) >= 0;
  const onclick = (opens) => address.update({ refusals: opens ? "open" : "", at: "list" });
  return element(
    "div",
    {},
    listOf(others),
    count > 0 && expandable(line, () => listOf(refusals), { open, onclick }),
  );
}

function clustersSection() {
  const tally = element("p", { className: "quiet", role: "status" });
  const list = element("div", { id: "clusters" });
  function refresh() {
    const shown = matching();
    const count = shown.reduce((sum, [, rows]) => sum + rows.length, 0);
    tally.textContent = `${counted(count, "response")} in ${counted(shown.filter(([each]) => !each.note).length, "cluster")}`;
    list.replaceChildren(clusterList(shown));
  }
  const plain = (values) => values.map((value) => [value, value]);
  const choices = [
    ["signal", "Signal", plain(Object.keys(SYMBOLS))],
    ["finding", "Finding", data.findings.map((each) => [each.id, each.title])],
    ...data.facets.map((field, n) => [
      `by.${field}`,
      field,
      plain([...new Set(data.responses.map((row) => row.labels[n]))].sort()),
    ]),
  ];
  refresh();
  return section(
    "list",
    "Clusters",
    quiet("A cluster holds responses that say the same thing, so reading one is enough."),
    data.responses.length < data.stats.responses &&
      quiet(
        `Listed here are ${number(data.responses.length)} responses, flagged ones first. responses.csv has them all.`,
      ),
    filterBar(choices, refresh),
    tally,
    list,
  );
}
