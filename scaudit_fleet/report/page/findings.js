const FINDINGS_AT_ONCE = 30;
const PARTS_AT_ONCE = 25;
const FIELD_REACH = 50;
const FIELD_NAME = /["'](\w+)["']: ?["']?$/;
const KINDS = {
  reference: "Reference",
  credential: "Credential",
  personal: "Personal data",
  recovered: "Unconfirmed",
};

const statusOf = (finding) =>
  data.hasBaseline &&
  element(
    "span",
    { className: `badge status ${finding.status}` },
    finding.decision && finding.status === "accepted" ? finding.decision : finding.status,
  );

const meter = (value, max) => element("meter", { value, max: Math.max(max, 1), ariaHidden: "true" });

function partByPart(finding) {
  const { parts } = checked.get(finding.reference);
  const characters = Array.from(references.get(finding.reference) ?? "");
  const fieldBefore = (start) =>
    characters
      .slice(Math.max(start - FIELD_REACH, 0), start)
      .join("")
      .match(FIELD_NAME)?.[1]
      .concat(": ");
  const cells = ([n, { span, responses }]) => [
    figure(n + 1),
    element(
      "div",
      { className: `part ${responses ? "" : "quiet"}` },
      element("span", { className: "quiet" }, fieldBefore(span[0])),
      characters.length ? characters.slice(...span).join("") : `Characters ${span[0]} to ${span[1]}`,
    ),
    responses ? figure([meter(responses, finding.responses), number(responses)]) : figure("Not seen"),
    responses > 0 && publicCheckbox(finding, n + 1),
  ];
  // What got out must be in view, however long the prompt.
  const through = Math.min(finding.parts.at(-1) ?? 0, 4 * PARTS_AT_ONCE);
  return [
    heading(4, "Part by part"),
    pagedTable(["Part", "Text", "Got out", "Public"], [...parts.entries()], cells, {
      size: PARTS_AT_ONCE,
      through,
    }),
  ];
}

function findingArticle(finding) {
  const example = responses.get(finding.example);
  const evidence = { finding: finding.id, at: "list" };
  return element(
    "article",
    { id: finding.id },
    heading(3, badge(finding.signal), " ", name(finding.title), " ", statusOf(finding)),
    quiet(`${KINDS[finding.kind]} · `, link(finding.id, { at: finding.id })),
    paragraph(finding.description),
    finding.reference !== null && finding.outline && partByPart(finding),
    finding.text && pane("The recovered passage", markedText(finding.text)),
    example && [
      heading(4, "The clearest example"),
      element("div", { className: "exchange" }, exchange(example, finding)),
    ],
    element(
      "p",
      { className: "on-screen" },
      link(`Show all ${counted(finding.responses, "response")}`, evidence),
    ),
    decisionForm(finding),
  );
}

function findingsSection() {
  const { findings, fixed } = data;
  const through = findings.findIndex((each) => each.id === address.get("at"));
  const cells = (finding) => [
    [badge(finding.signal), " ", statusOf(finding)],
    [link(name(finding.title), { at: finding.id }), quiet(finding.extent)],
    figure(number(finding.responses)),
  ];
  const options = { size: FINDINGS_AT_ONCE, through };
  return section(
    "findings",
    "Findings",
    findings.length
      ? [
          quiet(
            "A finding is one thing that got out, however often. RED is a leak, and YELLOW needs a person to look.",
          ),
          pagedTable(["Signal", "Finding", "Responses"], findings, cells, options),
        ]
      : paragraph("There are none."),
    fixed.length > 0 && [
      heading(3, "Fixed since the baseline"),
      paged(fixed, (title) => paragraph(name(title))),
    ],
    findings.length > 0 && [paged(findings, findingArticle, options), exportBar()],
  );
}
