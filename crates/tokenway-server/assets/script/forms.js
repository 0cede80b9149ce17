// Generated forms: editing and sending them. `box` is the wrapper of one, since fields hide a form's own properties.

const boxOf = (element) => Element.prototype.closest.call(element, ".generated");
const within = (selector, root) => [...(root.matches?.(selector) ? [root] : []), ...all(selector, root)];
const hiddenInput = (box, name) => box.querySelector(`input[type=hidden][name="${name}"]`);
const inputsOf = (field) => all(INPUTS, field.querySelector(".control")).filter((input) => input.type !== "file");

/** Posts to a form's own address. Gives the response and its page, and throws if there is no answer. */
async function post(form, body) {
  const send = async () => {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body });
    return { response, page: parse(await response.text()) };
  };
  const answer = await send();
  if (answer.response.status !== 403) return answer;
  // The same person may have a new session, from signing in or changing their password in another tab.
  const current = parse(await (await fetch(location.href)).text());
  const twin = all("form", current).find((other) => other.getAttribute("action") === form.getAttribute("action"));
  const token = hiddenInput(twin ?? current, "csrf-token")?.value;
  const userOf = (page) => page.querySelector("main")?.dataset.user;
  if (!token || token === body.get("csrf-token") || userOf(current) !== userOf(document)) return answer;
  hiddenInput(form, "csrf-token").value = token;
  body.set("csrf-token", token);
  return send();
}

/** What a form holds. The fields that `followDefault` selects are left out, so they get their defaults. */
function answersOf(form, followDefault) {
  const body = new URLSearchParams(new FormData(form));
  for (const field of all(followDefault, form.parentElement)) body.delete(field.dataset.field ?? field.dataset.group);
  body.delete("form-offered");
  body.delete("form-unseen");
  return body;
}

function tell(box, message, link) {
  const notice = Object.assign(document.createElement("div"), { className: "error summary", tabIndex: -1 });
  notice.setAttribute("role", "alert");
  notice.append(message, " ", link ?? "");
  box.querySelector(".refusal").replaceChildren(notice);
  notice.focus();
}

/** Takes the problems from the server's copy of the form. The inputs stay as they are. */
function showRefusal(box, fresh) {
  box.querySelector(".refusal").replaceChildren(...fresh.querySelector(".refusal").childNodes);
  hiddenInput(box, "form-nonce").value = hiddenInput(fresh, "form-nonce").value;
  for (const [field, twin] of pairFields(box, fresh)) {
    updateField(field, twin);
    field.querySelector(".problems").replaceChildren(...twin.querySelector(".problems").childNodes);
    const marked = inputsOf(twin);
    inputsOf(field).forEach((input, row) => (input.ariaInvalid = marked[row]?.ariaInvalid ?? null));
  }
  for (const [group, twin] of pairGroups(box, fresh)) {
    updateGroup(group, twin);
    copyContent(partOf(group, ".group-problems"), partOf(twin, ".group-problems"));
  }
  const refused = box.querySelector(":is(.problems, .group-problems) .error")?.closest("[data-field], [data-group]");
  const [marked, any] = ["[aria-invalid]", `${INPUTS}, button`].map((it) => `:is(${it}):not([hidden])`);
  const first = refused?.querySelector(marked) ?? refused?.querySelector(any);
  (first ?? box.querySelector(".refusal .error"))?.focus();
  saveDraft(box);
}

async function sendAnswers(box, form, button) {
  // What is sent is what the form shows, so its defaults must have caught up with the last key.
  const behind = all("[data-behind]", box).find((field) => !field.contains(document.activeElement));
  if (box.querySelector("[data-untouched] .control :is(input, select, textarea)")) await catchUp(box);
  if (behind) return tell(box, "An earlier answer has changed a suggested value. Check the form, and send it again.");
  const body = answersOf(form, "[data-untouched][hidden]");
  if (button?.name) body.set(button.name, (hiddenInput(box, "form-pressed").value = button.value));
  // With its nonce, so that sending it again after a reload is a repeat.
  saveDraft(box);
  const { response, page } = await post(form, body);
  const fresh = page.querySelector(".generated");
  if (new URL(response.url).pathname === "/sign-in") {
    const href = `/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`;
    const link = Object.assign(document.createElement("a"), { href, textContent: "Sign in again" });
    tell(box, "Your session has ended, so nothing was sent. Your answers are kept.", link);
  } else if (response.redirected) {
    form.setAttribute("data-sent", "");
    dropDraft(box);
    showPage(page, response.url);
  } else if (fresh) {
    showRefusal(box, fresh);
  } else {
    const why = page.querySelector("main h1 + p")?.textContent ?? `The server answered ${response.status}.`;
    tell(box, `${why} Your answers are still here.`, page.querySelector("main a[href^='/instances/']"));
  }
}

async function submitGenerated(box, form, button) {
  if (form.hasAttribute("aria-busy") || form.hasAttribute("data-sent")) return;
  if (box.querySelector("[data-uploading]")) return tell(box, "A file is still being uploaded. Send the form once it is done.");
  // A browser would send half a date as no date at all.
  const unfinished = all("[data-field]:not([hidden]) input", box).find((input) => input.validity.badInput);
  if (unfinished) return unfinished.reportValidity();
  form.setAttribute("aria-busy", "true");
  try {
    await sendAnswers(box, form, button);
  } catch {
    tell(box, "The server did not answer. Your answers are still here, and it is safe to send them again.");
  } finally {
    form.removeAttribute("aria-busy");
  }
}

function markEdited(element) {
  element.setAttribute("data-edited", "");
  element.closest("form")?.setAttribute("data-edited", "");
  if (element.closest(".offsets")) return;
  const field = element.closest("[data-field]");
  field?.removeAttribute("data-untouched");
  field?.removeAttribute("data-behind");
  for (const group of groupsAround(element)) group.removeAttribute("data-untouched");
}

function edited(element) {
  markEdited(element);
  const box = boxOf(element);
  if (!box) return;
  saveDraft(box);
  previewSoon(box);
}

function focusFirst(root) {
  all(INPUTS, root).find((input) => !input.closest("[hidden]"))?.focus();
}

function addRow(field) {
  const row = field.querySelector("template").content.firstElementChild.cloneNode(true);
  field.querySelector(".items").append(row);
  enhance(row);
}

function limitRows(field) {
  const add = field.querySelector("[name=list-add]");
  if (add) add.disabled = field.querySelector(".items").children.length >= Number(add.dataset.most ?? Infinity);
}

function changeList(button) {
  const field = button.closest("[data-field]");
  const items = field.querySelector(".items");
  if (button.name === "list-remove") button.closest(".item").remove();
  if (button.name === "list-add" || !items.children.length) addRow(field);
  focusFirst(items.lastElementChild);
  limitRows(field);
  edited(items);
}

/** The server writes a form in UTC, until it is told the browser's zone. */
function useLocalZone(box) {
  const zone = hiddenInput(box, "form-zone");
  const local = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (zone?.value !== "UTC" || !local || local === "UTC") return;
  for (const input of all("input[type=datetime-local]", box).filter((input) => input.value)) {
    const moment = new Date(`${input.value}Z`);
    input.value = new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
  }
  zone.value = local;
  for (const name of all(".zone", box)) name.textContent = local;
  previewSoon(box);
}

const preparedBoxes = new WeakSet();
enhancers.push((root) => {
  for (const box of within(".generated", root).filter((box) => !preparedBoxes.has(box))) {
    preparedBoxes.add(box);
    useLocalZone(box);
    restoreDraft(box);
  }
});

document.addEventListener("click", (event) => {
  const button = event.target.closest(".generated button");
  if (button?.name === "list-add" || button?.name === "list-remove") {
    event.preventDefault();
    if (button.matches(".add-row, .remove-row")) changeTable(button);
    else changeList(button);
  } else if (button && event.detail > 1) {
    // The second half of a double click could land on the next task's button.
    event.preventDefault();
  }
});
document.addEventListener("input", (event) => edited(event.target));
document.addEventListener("submit", (event) => {
  const box = boxOf(event.target);
  if (!box) return;
  event.preventDefault();
  submitGenerated(box, event.target, event.submitter);
});
// Back may bring a page from the browser's memory, with a form that was sent.
addEventListener("pageshow", () => all(".generated [data-sent]").forEach((form) => form.removeAttribute("data-sent")));
