// Makes the pages live and the forms quicker. Every page also works without it.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const parse = (text) => new DOMParser().parseFromString(text, "text/html");
const INPUTS = "input:not([type=hidden]), select, textarea";

function enhance(root) {
  for (const time of all("time[datetime]", root)) {
    const date = new Date(time.dateTime);
    if (!isNaN(date)) time.textContent = date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
  for (const node of all(".diagram [data-node]", root)) node.classList.toggle("opens", !!linkInto(node));
  for (const diagram of all(".diagram", root)) {
    // Below this scale the labels cannot be read, so it scrolls instead.
    diagram.querySelector("svg").style.minWidth = `${diagram.dataset.width * 0.7}px`;
    const focus = all("[data-node]", diagram).find((node) => node.dataset.node === diagram.dataset.focus);
    const token = focus?.getBoundingClientRect();
    if (token) diagram.scrollLeft += token.left - diagram.getBoundingClientRect().left - diagram.clientWidth * 0.6;
  }
}

const linkInto = (node) => all("a[data-opens]").find((link) => link.dataset.opens === node.dataset.node);

// Live regions: the server says "changed", and the page fetches itself again.

const served = new Map(all("[data-live]").map((region) => [region.id, region.innerHTML]));
let eventsAddress = document.querySelector("[data-events]")?.dataset.events;
let stream, latestRefresh = 0, leftAt = 0, isBehind = false;

const isBeingTypedIn = (region) =>
  region.querySelector("[data-edited]") ||
  (region.contains(document.activeElement) && document.activeElement.matches(INPUTS));

function swap(region, fresh) {
  const focused = region.contains(document.activeElement) && document.activeElement;
  const opened = all("details", region).map((details) => details.open);
  served.set(region.id, fresh.innerHTML);
  region.replaceChildren(...fresh.childNodes);
  all("details", region).forEach((details, place) => (details.open = opened[place] ?? details.open));
  enhance(region);
  if (!focused) return;
  const isTwin = (other) => other.href === focused.href && other.value === focused.value;
  all(focused.localName, region).find(isTwin)?.focus({ preventScroll: true });
}

async function refresh() {
  const turn = ++latestRefresh;
  let response, page;
  try {
    response = await fetch(location.href);
    page = parse(await response.text());
  } catch {
    // The server is away, which is handled below like a busy one.
  }
  if (turn !== latestRefresh) return;
  // A form that was just sent changes things itself, and its answer is on the way.
  if (!page || response.status === 429 || response.status >= 500 || Date.now() - leftAt < 2000) {
    setTimeout(() => turn === latestRefresh && refresh(), 2000);
    return;
  }
  const user = (root) => root.querySelector("main")?.dataset.user;
  const isGone = !response.ok || user(page) !== user(document);
  document.getElementById("stale").hidden = !isGone;
  eventsAddress = isGone ? undefined : page.querySelector("[data-events]")?.dataset.events;
  if (!eventsAddress) stream?.close();
  isBehind = false;
  for (const region of isGone ? [] : all("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (!fresh || fresh.innerHTML === served.get(region.id)) continue;
    if (isBeingTypedIn(region)) isBehind = true;
    else swap(region, fresh);
  }
}

function listen() {
  stream?.close();
  // A browser allows a site few connections, so hidden tabs give theirs up.
  if (document.hidden || !eventsAddress) return;
  const source = (stream = new EventSource(eventsAddress));
  source.onmessage = refresh;
  source.onerror = () => {
    if (source.readyState !== EventSource.CLOSED) return;
    refresh();
    setTimeout(listen, 5000);
  };
}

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
  const node = event.target.closest(".diagram .opens");
  if (node) linkInto(node).click();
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
document.addEventListener("focusout", () => isBehind && setTimeout(refresh, 300));
document.addEventListener("visibilitychange", listen);
addEventListener("pageshow", listen);
addEventListener("pagehide", () => stream?.close());
enhance(document);
