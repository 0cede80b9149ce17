// Generated forms: the server works out which fields apply, and their limits and options.

let latestEdit = 0;

async function preview(wrapper, edit) {
  if (edit !== latestEdit) return;
  const body = new URLSearchParams(new FormData(wrapper.querySelector("form")));
  // What nobody has touched follows its default, which may depend on other answers.
  for (const field of all("[data-untouched]", wrapper)) body.delete(field.dataset.field);
  body.set("form-update", "");
  const response = await fetch(wrapper.dataset.preview, { method: "POST", body }).catch(() => null);
  if (!response?.ok) return;
  const fresh = new Map(all("[data-field]", parse(await response.text())).map((field) => [field.dataset.field, field]));
  if (edit !== latestEdit) return;
  let hasReturned = false;
  for (const field of all("[data-field]", wrapper)) {
    const wanted = fresh.get(field.dataset.field);
    if (!wanted) continue;
    if (wanted.hidden || wanted.dataset.shape === field.dataset.shape) {
      hasReturned ||= field.hidden && !wanted.hidden;
      field.hidden = field.disabled = wanted.hidden;
    } else {
      const place = all(INPUTS, field).indexOf(document.activeElement);
      field.replaceWith(wanted);
      all(INPUTS, wanted)[place]?.focus();
    }
  }
  // A field that is back has its old answer, which later fields may depend on.
  if (hasReturned) preview(wrapper, edit);
}

async function sendInPlace(form) {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(form.action, { method: "POST", body }).catch(() => null);
  // Sent again in the usual way, it shows why it failed.
  if (response?.ok) refresh();
  else form.submit();
}

function edited(element) {
  element.setAttribute("data-edited", "");
  element.closest("[data-field]")?.removeAttribute("data-untouched");
  const wrapper = element.closest("[data-preview]");
  if (wrapper) setTimeout(preview, 200, wrapper, ++latestEdit);
}

function changeList(button) {
  const field = button.closest("[data-field]");
  const items = field.querySelector(".items");
  if (button.name === "list-remove") button.closest(".item").remove();
  if (button.name === "list-add" || !items.children.length) {
    items.append(field.querySelector("template").content.cloneNode(true));
  }
  items.lastElementChild.querySelector(INPUTS).focus();
  edited(items);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[name=list-add], button[name=list-remove]");
  if (!button) return;
  event.preventDefault();
  changeList(button);
});
document.addEventListener("input", (event) => edited(event.target));
document.addEventListener("submit", (event) => {
  const form = event.target;
  // A browser would send half a date as no date at all.
  const unfinished = all("input:enabled", form).find((input) => input.validity.badInput);
  const wouldLoseAnswers = event.submitter?.id === "claim" && document.querySelector("[data-edited]");
  // A double click must not start two instances.
  if (unfinished || wouldLoseAnswers || Date.now() - leftAt < 1000) event.preventDefault();
  else leftAt = Date.now();
  unfinished?.reportValidity();
  if (wouldLoseAnswers) sendInPlace(form);
});
