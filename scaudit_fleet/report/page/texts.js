
const HIDDEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\u{e0000}-\u{e007f}]/gu;
const WORDS = /(?:[\p{Script=Han}\p{Script=Hiragana}]|[\p{L}\p{N}]+|.)\s*/gsu;
const MOST_DIFF_CELLS = 16e6;

// An invisible character can carry a secret or reorder a line, so it is shown by its number.
const visible = (text) =>
  text.replace(HIDDEN, (found) => `⟨${found.codePointAt(0).toString(16).toUpperCase()}⟩`);

const opening = (text = "", length) => visible(text.slice(0, length)) + (text.length > length ? "…" : "");

const textBox = (...children) => element("div", { className: "text", tabIndex: 0 }, children);

// Spans count code points, where JavaScript's strings count UTF-16 units.
function markedText(text, spans = []) {
  if (text === undefined) return quiet("The text is not in this report.");
  const characters = Array.from(text);
  const piece = (start, stop) => visible(characters.slice(start, stop).join(""));
  const parts = [];
  let done = 0;
  for (const [start, stop] of spans) {
    parts.push(piece(done, start), element("mark", {}, piece(Math.max(start, done), stop)));
    done = stop;
  }
  return textBox(parts, piece(done));
}

const sideBySide = (...panes) =>
  element(
    "div",
    { className: "side-by-side" },
    panes.map(([title, content]) => element("div", {}, heading(3, title), content)),
  );

function wordDiff(before, after) {
  const [old, fresh] = [before, after].map((text) => text.match(WORDS) ?? []);
  if (old.length * fresh.length > MOST_DIFF_CELLS) {
    return sideBySide(["Linked text", markedText(before)], ["Member", markedText(after)]);
  }
  const [oldWords, freshWords] = [old, fresh].map((words) => words.map((word) => word.trimEnd()));
  const same = (i, j) => oldWords[i] === freshWords[j];
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(fresh.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = fresh.length - 1; j >= 0; j--) {
      common[i][j] =
        same(i, j) ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const runs = [];
  const add = (tag, word) => (runs.at(-1)?.[0] === tag ? (runs.at(-1)[1] += word) : runs.push([tag, word]));
  for (let i = 0, j = 0; i < old.length || j < fresh.length; ) {
    if (same(i, j)) add("span", fresh[j++]), i++;
    else if (j === fresh.length || (i < old.length && common[i + 1][j] >= common[i][j + 1])) add("del", old[i++]);
    else add("ins", fresh[j++]);
  }
  return textBox(runs.map(([tag, text]) => element(tag, {}, visible(text))));
}
