// While a form is filled in, the server works out which fields apply, and their limits, options and defaults.

const PREVIEW_DELAY = 200;

/** For each form: how many edits it has had, and after which of them it was last brought up to date. */
const previews = new WeakMap();

function previewSoon(box) {
  if (!box.hasAttribute("data-preview")) return;
  if (!previews.has(box)) previews.set(box, { edits: 0, shown: 0 });
  const state = previews.get(box);
  state.edits += 1;
  clearTimeout(state.timer);
  // If this fails, sending the form tries again and says why.
  state.timer = setTimeout(() => catchUp(box).catch(() => {}), PREVIEW_DELAY);
}

async function catchUp(box) {
  const state = previews.get(box);
  clearTimeout(state?.timer);
  while (state && state.shown !== state.edits) {
    const edits = state.edits;
    const form = box.querySelector("form");
    const body = answersOf(form, "[data-untouched]");
    body.set("form-update", "");
    const { response, page } = await post(form, body);
    if (response.status === 429 || response.status >= 500) throw new Error("the server is busy");
    const fresh = response.ok && page.querySelector(".generated");
    if (!fresh) return;
    if (edits === state.edits && edits !== state.shown) {
      state.shown = edits;
      applyPreview(box, fresh);
    } else if (!form.hasAttribute("aria-busy")) {
      // A later edit has its own timer.
      return;
    }
  }
}

function pairFields(box, fresh) {
  const twins = new Map(all("[data-field]", fresh).map((field) => [field.dataset.field, field]));
  return all("[data-field]", box).map((field) => [field, twins.get(field.dataset.field)]).filter(([, twin]) => twin);
}

function copyContent(part, twin) {
  if (!part || !twin) return;
  showLocalTimes(twin);
  if (part.innerHTML === twin.innerHTML) return;
  part.replaceChildren(...twin.cloneNode(true).childNodes);
  enhance(part);
}

function applyPreview(box, fresh) {
  copyContent(box.querySelector(".form-show"), fresh.querySelector(".form-show"));
  box.querySelector(".send").hidden = fresh.querySelector(".send").hidden;
  for (const [group, twin] of pairGroups(box, fresh)) {
    if (group.hasAttribute("data-untouched")) followDefaultRows(group, twin);
    updateGroup(group, twin);
  }
  for (const [field, twin] of pairFields(box, fresh)) {
    if (field.hasAttribute("data-untouched")) followDefault(field, twin);
    updateField(field, twin);
  }
}

function followDefault(field, twin) {
  const [control, wanted] = [field, twin].map((each) => each.querySelector(".control"));
  const held = (each) => JSON.stringify(inputsOf(each).map((input) => [input.value, input.checked]));
  const differs = held(field) !== held(twin);
  const isFocused = control.contains(document.activeElement);
  field.toggleAttribute("data-behind", differs && isFocused);
  if (!differs || isFocused) return;
  control.replaceChildren(...wanted.cloneNode(true).childNodes);
  enhance(control);
}

/** Brings everything up to date but the inputs' values. */
function updateField(field, twin) {
  const parts = (selector) => [field, twin].map((each) => each.querySelector(selector));
  field.hidden = twin.hidden;
  copyContent(...parts(".hints"));
  copyContent(...parts(".answers"));
  const [offsets, freshOffsets] = parts(".offsets");
  if (offsets && offsets.dataset.shape !== freshOffsets.dataset.shape) offsets.replaceWith(freshOffsets);
  const freshSelects = all("select", twin);
  all("select", field).forEach((select, row) => updateOptions(select, freshSelects[row]));
  const [add, freshAdd] = parts("[name=list-add]");
  if (!add) return;
  field.querySelector("template").replaceWith(twin.querySelector("template"));
  add.dataset.most = freshAdd.dataset.most ?? Infinity;
  limitRows(field);
}

function updateOptions(select, twin) {
  const listed = (each) => JSON.stringify([...each.options].map((option) => [option.value, option.text]));
  if (!twin || listed(select) === listed(twin)) return;
  const chosen = select.value;
  select.replaceChildren(...twin.cloneNode(true).children);
  setValue(select, chosen);
}

/** A select keeps an answer that it does not offer, for the server to judge. */
function setValue(input, value) {
  if (input.options && ![...input.options].some((option) => option.value === value)) input.add(new Option(value));
  input.value = value;
}

document.addEventListener("focusout", (event) => {
  if (event.target.closest?.("[data-behind]")) previewSoon(boxOf(event.target));
});
