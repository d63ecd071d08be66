function shape(tag, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return node;
}

// `bars` holds [label, count]. A `marker` is a dashed line at that many bars from the left.
function barChart(description, bars, { labelEvery = 1, marker, markerLabel } = {}) {
  const [width, top, floor] = [340, 26, 140];
  const step = width / bars.length;
  const tallest = Math.max(1, ...bars.map(([, count]) => count));
  const spoken = bars.filter(([, count]) => count).map(([label, count]) => `${label}: ${count}`);
  const chart = shape("svg", {
    viewBox: `0 0 ${width} ${floor + 18}`,
    role: "img",
    "aria-label": `${description}. ${spoken.join(", ")}`,
  });
  const centred = (x, y, text) => shape("text", { x, y, "text-anchor": "middle" }, text);
  bars.forEach(([label, count], index) => {
    const height = count && Math.max(1, ((floor - top) * count) / tallest);
    const middle = (index + 0.5) * step;
    const bar = shape("rect", { x: middle - 0.4 * step, y: floor - height, width: 0.8 * step, height });
    bar.append(shape("title", {}, `${label}: ${number(count)}`));
    chart.append(bar);
    if (index % labelEvery === Math.floor(labelEvery / 2)) chart.append(centred(middle, floor + 14, label));
    if (labelEvery === 1 || count === tallest)
      chart.append(centred(middle, floor - height - 3, number(count)));
  });
  if (marker !== undefined) {
    chart.append(shape("line", { x1: marker * step, x2: marker * step, y1: 12, y2: floor }));
    chart.append(centred(marker * step, 9, markerLabel));
  }
  return chart;
}
