const MARGIN_ABOVE_A_MARK = 48;

const opening = (text = "", length) => text.slice(0, length) + (text.length > length ? "…" : "");

// A box has no height until it is on the page, so that is when it scrolls to what matters.
const markWatcher = new ResizeObserver((entries) => {
  for (const { target: box, contentRect } of entries) {
    if (!contentRect.height) continue;
    markWatcher.unobserve(box);
    const first = box.querySelector("mark, ins, del");
    if (first.offsetTop + MARGIN_ABOVE_A_MARK > box.clientHeight)
      box.scrollTop = first.offsetTop - MARGIN_ABOVE_A_MARK;
  }
});

// `layers` gives the spans for each of the tags "mark", "ins" and "del". A later one wins.
function markedText(text, layers = {}) {
  if (text === undefined) return quiet("The text is not in this report.");
  const characters = Array.from(text);
  const tags = Array(characters.length).fill("");
  for (const [tag, spans] of Object.entries(layers)) {
    for (const [start, stop] of spans) tags.fill(tag, start, stop);
  }
  const parts = [];
  for (let start = 0, stop = 1; start < characters.length; stop++) {
    if (tags[stop] === tags[start]) continue;
    const piece = characters.slice(start, stop).join("");
    parts.push(tags[start] ? element(tags[start], {}, piece) : piece);
    start = stop;
  }
  const box = element("div", { className: "text", tabIndex: 0 }, parts);
  if (tags.some(Boolean)) markWatcher.observe(box);
  return box;
}

const pane = (title, content) => element("div", {}, heading(4, title), content);
const sideBySide = (...panes) => element("div", { className: "side-by-side" }, panes);

// Each side is [title, text, spans that the two share].
function compared(...sides) {
  const texts = sides.map(([, text]) => text);
  const differences = texts.includes(undefined) ? [[], []] : smallDifferences(...texts);
  const panes = sides.map(([title, text, mark], n) =>
    pane(title, markedText(text, { mark, [n ? "ins" : "del"]: differences[n] })),
  );
  const legend = "What the two share is highlighted. Words that differ inside it are boxed.";
  return [sideBySide(panes), differences.flat().length > 0 && quiet(legend)];
}
