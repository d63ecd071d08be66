const responses = new Map(data.responses.map((response) => [response.id, response]));
const references = new Map(data.references);
const checked = new Map(data.checked.map((each) => [each.name, each]));
const textOf = (response) => data.texts[response?.text];

const findingsOf = (response) => [
  ...response.verdicts.map((each) => checked.get(each.reference)?.finding),
  ...response.exposures.map((each) => each.finding),
  ...response.recovered,
];

// What was asked and what came back. Given a finding, only its evidence is marked.
function exchange(response, finding) {
  const bears = (id) => !finding || id === finding.id;
  const verdicts = response.verdicts.filter((each) => bears(checked.get(each.reference)?.finding));
  const exposures = response.exposures.filter((each) => bears(each.finding));
  const pieces = (finding ? [finding] : data.findings)
    .flatMap((each) => each.pieces)
    .filter((piece) => piece.response === response.id);
  const spans = [...exposures, ...pieces].map((each) => each.span);
  const title = ["What came back, in ", name(response.id)];
  const optional = (key, title) => key in response && pane(title, markedText(data.texts[response[key]]));
  return [
    optional("prompt", "What was asked"),
    verdicts.map((verdict) => paragraph(badge(verdict.signal), ` ${verdict.reason}`)),
    exposures.map(({ signal, type, disguise }) =>
      paragraph(
        badge(signal),
        ` The response holds a value of type ${type}${disguise && `, after undoing ${disguise}`}.`,
      ),
    ),
    !data.redacted &&
      verdicts.map((verdict) =>
        againstReference(verdict, [title, textOf(response), [...verdict.spans, ...spans]]),
      ),
    !data.redacted && !verdicts.length && pane(title, markedText(textOf(response), { mark: spans })),
    data.redacted && quiet("Response ", name(response.id), "."),
    optional("decoded", "The same, decoded"),
    response.stuffed && quiet("This response is stuffed with repetition."),
  ];
}

function againstReference({ reference, parts }, answer) {
  const given = parts.map((part) => checked.get(reference)?.parts[part]?.span).filter(Boolean);
  return compared([["The reference ", name(reference)], references.get(reference), given], answer);
}
