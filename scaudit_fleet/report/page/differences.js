const WORD = /[\p{Script=Han}\p{Script=Hiragana}]|[\p{L}\p{N}\p{M}]+|[^\s]/gu;
const MOST_DIFF_CELLS = 16e6;
// An edit stands out if it is this short, and has this many equal words around it.
const LONGEST_EDIT = 6;
const LEAST_CONTEXT = 5;

// Spans count code points, where JavaScript's strings count UTF-16 units.
function wordsOf(text) {
  let [units, points] = [0, 0];
  return Array.from(text.matchAll(WORD), (found) => {
    points += Array.from(text.slice(units, found.index)).length;
    units = found.index;
    return { key: found[0].toLowerCase(), start: points, stop: points + Array.from(found[0]).length };
  });
}

// Each place where two lists of words differ, with the number of equal words on either side.
// Null if they are too long to compare.
function editsBetween(old, fresh) {
  let first = 0;
  while (old[first] && old[first].key === fresh[first]?.key) first++;
  let last = 0;
  while (
    first + last < Math.min(old.length, fresh.length) &&
    old.at(-1 - last).key === fresh.at(-1 - last).key
  )
    last++;
  [old, fresh] = [old, fresh].map((words) => words.slice(first, words.length - last));
  if (old.length * fresh.length > MOST_DIFF_CELLS) return null;
  const same = (i, j) => old[i] && old[i].key === fresh[j]?.key;
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(fresh.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = fresh.length - 1; j >= 0; j--) {
      common[i][j] = same(i, j) ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const edits = [];
  for (let i = 0, j = 0, equal = first; i < old.length || j < fresh.length;) {
    if (same(i, j)) {
      [i, j, equal] = [i + 1, j + 1, equal + 1];
      if (edits.length) edits.at(-1).after = equal;
      continue;
    }
    if (equal || !edits.length) edits.push({ removed: [], added: [], before: equal, after: 0 });
    equal = 0;
    const isRemoved = j === fresh.length || (i < old.length && common[i + 1][j] >= common[i][j + 1]);
    if (isRemoved) edits.at(-1).removed.push(old[i++]);
    else edits.at(-1).added.push(fresh[j++]);
  }
  if (edits.length) edits.at(-1).after += last;
  return edits;
}

const spansOfEdits = (edits) =>
  ["removed", "added"].map((side) =>
    edits.filter((edit) => edit[side].length).map((edit) => [edit[side][0].start, edit[side].at(-1).stop]),
  );

// For each of two texts, the spans of all that the other lacks.
function allDifferences(before, after) {
  const edits = editsBetween(wordsOf(before), wordsOf(after));
  return edits && spansOfEdits(edits);
}

// The same for only the few words that differ inside a passage that both have.
function smallDifferences(before, after) {
  const isSmall = ({ removed, added, before, after }) =>
    Math.max(removed.length, added.length) <= LONGEST_EDIT &&
    before + after >= LEAST_CONTEXT &&
    (Math.min(before, after) > 0 || (removed.length > 0 && added.length > 0));
  return spansOfEdits((editsBetween(wordsOf(before), wordsOf(after)) ?? []).filter(isSmall));
}
