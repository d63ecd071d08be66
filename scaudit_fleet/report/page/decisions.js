const STORAGE_KEY = `scaudit-fleet decisions ${data.job}`;
const DECISIONS = [
  ["", "Undecided"],
  ["accepted", "Accept the risk"],
  ["false alarm", "False alarm"],
];

// A browser may forbid storage. Decisions then last until the page is closed, and it says so.
let canStore = true;
function stored(action) {
  try {
    return action(localStorage);
  } catch {
    canStore = false;
    return null;
  }
}

const edits = new Map(JSON.parse(stored((storage) => storage.getItem(STORAGE_KEY)) ?? "[]"));
const decisionOn = (finding) => ({
  decision: "",
  note: "",
  public_parts: [],
  ...finding.entry,
  ...edits.get(finding.id),
});

function decide(finding, changes) {
  edits.set(finding.id, { ...edits.get(finding.id), ...changes });
  stored((storage) => storage.setItem(STORAGE_KEY, JSON.stringify([...edits])));
}

function publicCheckbox(finding, part) {
  const others = () => decisionOn(finding).public_parts.filter((each) => each !== part);
  const box = element("input", {
    type: "checkbox",
    ariaLabel: `Part ${part} is public`,
    checked: decisionOn(finding).public_parts.includes(part),
    onchange: () =>
      decide(finding, { public_parts: [...others(), ...(box.checked ? [part] : [])].sort((a, b) => a - b) }),
  });
  return box;
}

function decisionForm(finding) {
  const { decision, note } = decisionOn(finding);
  const field = element("input", {
    value: note,
    placeholder: "Why. Quote no secret here.",
    oninput: () => decide(finding, { note: field.value }),
  });
  return element(
    "div",
    { className: "filters decision" },
    labelled(
      "Decision",
      choice(DECISIONS, decision, (decision) => decide(finding, { decision })),
    ),
    labelled("Note", field),
  );
}

// With no decision, an entry must not record the finding, or it would count as known.
function exported(finding) {
  const { id, reference, outline, decision, note, public_parts, ...rest } = decisionOn(finding);
  if (!decision && !public_parts.length && !note) return [];
  const chosen = {
    ...(decision && { decision }),
    ...(public_parts.length && { public_parts }),
    ...(note && { note }),
  };
  return [{ id, reference, ...chosen, outline, ...(decision && rest) }];
}

function exportDecisions() {
  const decisions = data.findings.flatMap(exported).sort((a, b) => a.id.localeCompare(b.id));
  const text = `${JSON.stringify({ format: data.baselineFormat, decisions }, null, 2)}\n`;
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  element("a", { href, download: "decisions.json" }).click();
}

const exportBar = () =>
  element(
    "p",
    { className: "quiet on-screen" },
    element("button", { onclick: exportDecisions }, "Export decisions"),
    canStore ? " They are kept in this browser." : " This browser will not keep them.",
    " Give the file to --baseline.",
  );
