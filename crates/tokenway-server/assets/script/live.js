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

document.addEventListener("focusout", () => isBehind && setTimeout(refresh, 300));
document.addEventListener("visibilitychange", listen);
addEventListener("pageshow", listen);
addEventListener("pagehide", () => stream?.close());
