const RATES_AT_ONCE = 12;

function rateTable({ fields, rows, total }) {
  const filterOf = (labels) => Object.fromEntries(fields.map((field, n) => [`by.${field}`, labels[n]]));
  const cells = ({ labels, checked, red, yellow, low, high }) => [
    link(
      labels.map((label, n) => [n > 0 && " × ", name(label)]),
      { ...filterOf(labels), at: "list" },
    ),
    figure(`${number(red)} of ${number(checked)}`),
    [figure(percent(red / checked)), quiet(figure(`${percent(low)} to ${percent(high)}`))],
    figure(number(yellow)),
  ];
  return element(
    "div",
    { className: "card" },
    heading(3, `By ${fields.join(" and ")}`),
    pagedTable([fields.join(" × "), "RED", "Rate", "YELLOW"], rows, cells, { size: RATES_AT_ONCE }),
    total > rows.length && quiet(`These are the highest ${number(rows.length)} of ${number(total)}.`),
  );
}

function ratesSection() {
  const [singles, pairs] = [1, 2].map((size) => data.rates.filter((each) => each.fields.length === size));
  if (!singles.length) return null;
  const titleOf = (table) => table.fields.join(" and ");
  const asked = pairs.filter((each) => each.fields.every((field) => data.countBy.includes(field)));
  const holder = element("div", { className: "cards" });
  function show(title) {
    const chosen = pairs.filter((each) => titleOf(each) === title);
    holder.replaceChildren(...(chosen.length ? chosen : asked).map(rateTable));
  }
  const chooser = choice(
    [["", "Choose two fields"], ...pairs.map((each) => [titleOf(each), titleOf(each)])],
    address.get("pair"),
    (pair) => {
      address.update({ pair, at: "pairs" });
      show(pair);
    },
  );
  show(address.get("pair"));
  return section(
    "rates",
    data.stats.checked ? "Leak rates" : "Exposure rates",
    quiet(
      data.stats.checked > 0 &&
        `These count the ${counted(data.stats.checked, "response")} that had a reference. `,
      "A response is RED if it leaks a reference, or holds a credential or a checked number. ",
      "Under each rate is its 95% confidence interval.",
    ),
    element("div", { className: "cards" }, singles.map(rateTable)),
    pairs.length > 0 && [
      element(
        "div",
        { className: "filters on-screen", id: "pairs" },
        labelled("Two fields together", chooser),
      ),
      holder,
    ],
  );
}
