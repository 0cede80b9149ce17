// What is typed into a generated form is kept in the tab, for each user and task, until it is sent.

const DRAFT_PREFIX = "tokenway draft ";

/** A browser may have no storage, or no room in it. The form works without. */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

function saveDraft(box) {
  const textsOf = (field) =>
    inputsOf(field).filter((input) => input.type !== "radio" || input.checked).map((input) => input.value);
  const fields = all("[data-field]:not([data-untouched])", box).map((field) => [field.dataset.field, textsOf(field)]);
  const [nonce, pressed] = ["form-nonce", "form-pressed"].map((name) => hiddenInput(box, name)?.value);
  const draft = { fields, tables: editedTables(box), nonce, pressed };
  withStorage((storage) => storage.setItem(DRAFT_PREFIX + box.dataset.draft, JSON.stringify(draft)));
}

function dropDraft(box) {
  withStorage((storage) => storage.removeItem(DRAFT_PREFIX + box.dataset.draft));
}

function restoreDraft(box) {
  const draft = withStorage((storage) => JSON.parse(storage.getItem(DRAFT_PREFIX + box.dataset.draft)));
  if (!draft) return;
  hiddenInput(box, "form-nonce").value = draft.nonce;
  const pressed = hiddenInput(box, "form-pressed");
  if (pressed) pressed.value = draft.pressed ?? "";
  restoreTables(box, draft.tables ?? []);
  const saved = new Map(draft.fields);
  for (const field of all("[data-field]", box)) {
    if (saved.has(field.dataset.field)) restoreField(field, saved.get(field.dataset.field));
  }
  previewSoon(box);
}

function restoreField(field, texts) {
  const items = field.querySelector(".items");
  if (items) {
    items.replaceChildren();
    texts.forEach(() => addRow(field));
    limitRows(field);
  }
  inputsOf(field).forEach((input, row) => {
    if (input.type === "radio") input.checked = input.value === texts[0];
    else setValue(input, texts[row] ?? "");
  });
  all(".file", field).forEach(showFile);
  markEdited(field.querySelector(".control"));
}

// Whoever uses the tab next must not find them.
document.addEventListener("submit", (event) => {
  if (!event.target.getAttribute("action")?.startsWith("/sign-out")) return;
  withStorage((storage) => {
    for (const key of Object.keys(storage)) if (key.startsWith(DRAFT_PREFIX)) storage.removeItem(key);
  });
});
